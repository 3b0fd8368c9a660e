"""Familiar forms of given names, which spelling does not connect with them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Each name, and then what its bearers are called.
_FORMS = """
abigail abby abbie gail, abraham abe, albert al bert bertie, alexander alex alec sandy sasha,
alexandra alex sandra sasha, alfred al alf alfie fred, amanda mandy, andrew andy drew, angela angie,
anne annie nan nancy, ann annie nan nancy, anthony tony, archibald archie, arthur art artie,
barbara barb babs, benjamin ben benny benji, bernard bernie, catherine cathy cath kate katie kitty,
charles charlie charley chuck chas, charlotte lottie charlie, christine chris chrissy tina,
christopher chris kit, cynthia cindy, daniel dan danny, david dave davy davey, deborah deb debbie,
donald don donnie, dorothy dot dottie dolly, douglas doug, edmund ed eddie eddy ned,
edward ed eddie eddy ned ted teddy, edwin ed eddie eddy, eleanor ellie nell nora,
elizabeth liz lizzie lizzy beth betty betsy bess bessie libby, ernest ernie, eugene gene,
florence flo florrie, frances fran fanny, francis frank frankie, francisco paco pancho,
frederick fred freddie freddy, friedrich fritz, geoffrey geoff jeff, george georgie geordie,
gerald gerry jerry, giuseppe beppe, gregory greg, harold hal harry, helen nell nellie,
henry harry hal hank, herbert herb bert, jacob jake, jacqueline jackie, james jim jimmy jamie,
jeffrey jeff, jennifer jen jenny, jessica jess jessie, johannes hans, john jack johnny johnnie jock,
jonathan jon jonny, jose pepe, joseph joe joey, josephine jo josie, joshua josh, judith judy,
katherine kathy kath kate katie kitty, kathleen kathy kath, kenneth ken kenny, kimberly kim,
lawrence larry laurie, leonard len lenny leo, margaret maggie meg peg peggy madge margie,
mary molly polly, matthew matt matty, michael mike mick mickey mikey, nicholas nick nicky,
pamela pam, patricia pat patty trish tricia, patrick pat paddy, peter pete, philip phil pip,
raymond ray, rebecca becky becca, reginald reg reggie, richard dick rick ricky rich richie,
robert bob bobby rob robby robbie bert, ronald ron ronnie, samantha sam sammy, samuel sam sammy,
sarah sally sadie, stephen steve stevie, steven steve stevie, susan sue susie suzy, terence terry,
theodore ted teddy theo, thomas tom tommy, timothy tim timmy, victoria vicky vicki, vincent vince,
virginia ginny, walter walt wally, william bill billy will willy willie, zachary zach zack
"""
_FAMILIES = [family.split() for family in _FORMS.split(",")]
_NAMES = sorted({name for family in _FAMILIES for name in family})

# [name, name], with a last row and column for the names that are not listed.
MAY_BE_ONE = np.zeros((len(_NAMES) + 1,) * 2, np.bool_)
for _family in _FAMILIES:
    _places = np.searchsorted(_NAMES, _family)
    MAY_BE_ONE[np.ix_(_places, _places)] = True


def places_of(names: pa.Array) -> NDArray[np.int32]:
    """In `MAY_BE_ONE`."""
    return np.asarray(pc.index_in(pc.ascii_lower(names), pa.array(_NAMES, names.type)).fill_null(-1))
