"""Common words that give away what a column without a telling name holds."""

from federate.learn.forms.contacts import STREET_TYPES


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GIVEN_NAMES = _words("""
aaron abigail adam adrian agnes ahmed aisha alan albert alberto alejandro alessandro alex alexander
alexandra alfred ali alice alicia amanda amber amelia amy ana anders andre andrea andreas andrew andrzej
angela anil anita ann anna anne anthony antoine antonio arthur ashley barbara ben benjamin bernard beth
betty bill bob bradley brandon brenda brian bruce bruno caitlin callum carl carla carlos carmen carol
caroline catherine charles charlie charlotte chiara chloe chris christian christina christine christopher
claire clara claudia colin connor craig cynthia daniel daniela danielle david deborah debra dennis diana
diane diego dieter dmitri donald donna dorothy douglas dylan edith edmund eduardo edward edwin elena eleanor
elisabeth eliza elizabeth ella ellen emily emma eric erik erin ernest ethan eugene eva evelyn fatima felix
fernando fiona frances francesca francesco francis francisco francois frank franz fred frederick friedrich
gabriel gary geoffrey georg george georgia gerald giovanni giulia giuseppe gregory guillaume hannah hans
harold harry hassan heather heinrich helen helena henri henrik henry herbert hiroshi holly hugh hugo ian
ibrahim igor ines ingrid irene isaac isabel isabella isabelle ivan jack jacob jacqueline jacques jake james
jan jane janet jasmine jason javier jean jeff jeffrey jennifer jens jeremy jessica jim joan joanna joao joe
joel johan johann johannes john jonas jonathan jorge jose josef joseph joshua joyce juan judith julia julian
julie jurgen justin karen karin karl katarzyna kate katherine kathleen kathryn katie keith kenneth kevin
kimberly klaus kyle lachlan larry lars laura lauren lea leah lena leo leonard liam lily linda lisa louis
louise luca lucas lucia lucy luigi luis lukas luke madeline manuel marc marco marcus margaret maria marie
marina mario mark marta martha martin mary matteo matthew matthias megan mehmet melissa mia michael michel
michelle miguel mike mohamed mohammed monica monika muhammad nancy natalia natalie nathan neil nicholas
nicola nicolas nicole nina noah nora olga oliver olivia omar oscar otto pablo pamela paolo patricia patrick
paul paula pedro peter petra philip philippe pierre piet pieter piotr priya rachel rafael rahul raj ralph
raymond rebecca ricardo richard rita robert roberto roger ronald rosa ruby ruth ryan sabine sally sam
samantha samuel sandra sara sarah sean sebastian sergei sergio sharon shirley silvia simon sofia sophia
sophie stefan stephanie stephen steve steven susan susanne sven teresa theodore thomas tim timothy tobias
tom tomasz tony tyler ursula valerie vera veronica victor vincent vladimir walter wayne wendy werner wilhelm
william wolfgang yuki yusuf zachary zoe
""")
FAMILY_NAMES = _words("""
adams allen andersen anderson andersson bailey baker bakker bauer becker bell bennett berg bernard bianchi
brooks brown butler campbell carter chen clark clarke collins cook cooper costa cox cruz davies davis diaz
dubois dupont durand edwards esposito evans fernandez ferrari ferreira fischer fisher flores foster garcia
gomez gonzalez graham gray green gupta gutierrez hall hamilton hansen harris harrison hernandez hill
hoffmann huang hughes ivanov jackson jansen jensen johansson johnson jones kaya kelly khan kim king koch
kowalski kumar larsen lee lefebvre leroy lewis li liu lopez martinez mason meyer miller mitchell moore
morales moreau morgan morris muller murphy murray myers nelson nguyen nielsen nilsson novak nowak obrien
oliveira olsen ortiz parker patel pereira perez peterson petit phillips price ramirez reed reid reyes
richardson richter rivera roberts robertson robinson rodriguez rogers romano ross rossi russell russo
sanchez santos sato schmidt schneider schulz scott sharma shaw silva singh smith stewart sullivan suzuki
tanaka taylor thompson thomson torres tran turner visser wagner walker walsh wang ward watson webb weber
white williams wilson wong wood wright wu yang yilmaz young zhang
""")
STREET_WORDS = (
    _words("rue calle via viale piazza rua chemin allee weg gasse laan straat ulica broadway mews box")
    | {word for short, words in STREET_TYPES.items() for word in (short, *words.split())}
) - {"saint"}
STREET_OPENERS = _words("rue calle via viale piazza rua avenida avenue boulevard chemin ul ulica")
STREET_ENDINGS = (
    "strasse",
    "str",
    "weg",
    "gasse",
    "platz",
    "straat",
    "laan",
    "gatan",
    "vagen",
    "vej",
    "veien",
)
ORGANISATION_WORDS = _words("""
inc incorporated llc llp ltd limited plc corp corporation co company gmbh ag kg sa sarl sas srl spa bv nv ab
oy pty group holdings partners associates sons bank university institute college school hospital foundation
services systems solutions technologies industries international restaurant cafe hotel
""")
# Titles and descriptions have these, and names of people do not.
FUNCTION_WORDS = _words("the of and for in on with to from at by an is my you your")
GENDERS = _words("m f male female man woman w h mannlich weiblich homme femme other u x d")
COUNTRIES = _words("""
us usa uk gb de fr es it nl au cn jp br united america england australia austria belgium brazil canada china
denmark deutschland finland france germany greece india ireland italy japan mexico netherlands norway poland
portugal russia spain sweden switzerland turkey
""")
REGIONS = _words("""
al ak az ar ca co ct fl ga hi ia id il in ks ky la ma md me mi mn mo ms mt nc nd ne nh nj nm nv ny oh ok or
pa ri sc sd tn tx ut va vt wa wi wv wy dc nsw vic qld sa tas act nt on qc bc ab california texas florida
ohio
""")
CITIES = _words("""
amsterdam athens atlanta austin barcelona beijing berlin birmingham boston bristol brussels chicago dallas
delhi denver dublin edinburgh frankfurt glasgow hamburg houston leeds lisbon liverpool london lyon madrid
manchester marseille melbourne miami milan milano montreal moscow mumbai munchen munich york oslo paris
philadelphia phoenix portland prague roma rome rotterdam angeles san vegas seattle stockholm sydney tokyo
toronto vancouver vienna warsaw wien zurich
""")
