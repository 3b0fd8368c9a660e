"""What a column can be about, and the headers that say so.

A role is finer than a kind: a postcode and a town are both compared as places, but never with each other.
"""

from typing import NamedTuple

from federate.config.kinds import Kind


class Role(NamedTuple):
    kind: Kind
    # Lower case, without accents or separators.
    headers: str


ROLES = {
    "given_name": Role(
        "given_name",
        "givenname givennames given firstname firstnames first forename forenames fname fn christianname "
        "namefirst namegiven vorname vornamen prenom prenoms voornaam fornavn fornamn etunimi imie "
        "primernombre nombres primeironome имя",
    ),
    "middle_name": Role("given_name", "middlename middlenames middle mname middleinitial additionalname"),
    "family_name": Role(
        "family_name",
        "familyname lastname last surname lname ln sname namelast namefamily nachname familienname "
        "nomdefamille apellido apellidos cognome achternaam sobrenome apelido efternamn etternavn "
        "efternavn sukunimi nazwisko фамилия 姓",
    ),
    "maiden_name": Role("family_name", "maidenname birthname geburtsname"),
    "person_name": Role(
        "person_name",
        "fullname person personname wholename nomcomplet nombrecompleto nomecompleto firstandsurname "
        "фио 姓名 氏名",
    ),
    "name": Role(
        "title",
        "name names nm label preflabel displayname nom nombre nome naam navn namn nazwa "
        "название наименование 名称",
    ),
    "title": Role(
        "title",
        "title titel titre titulo titolo headline product item movie film song book bezeichnung produkt "
        "produit producto prodotto restaurant",
    ),
    "organisation": Role(
        "text",
        "company organisation organization org employer business firm firma unternehmen entreprise societe "
        "empresa azienda bedrijf institution affiliation worksfor legalname raisonsociale razonsocial "
        "supplier vendor компания организация 公司 会社名",
    ),
    "login": Role("word", "login username user handle nickname nick screenname benutzername"),
    "honorific": Role("category", "honorific honorificprefix salutation anrede civilite"),
    "gender": Role("category", "gender sex geschlecht sexe sexo sesso geslacht"),
    "birth_date": Role(
        "birth_date",
        "birthdate dateofbirth dob birthday born bday bdate birth birthdt geburtsdatum geburtstag geboren "
        "datedenaissance naissance nacimiento nascita nascimento geboortedatum fodelsedatum urodzenia "
        "датарождения 出生日期 生年月日",
    ),
    "date": Role(
        "date", "date dt datum fecha timestamp datetime created updated modified released published died dod"
    ),
    "year": Role("number", "year yr yyyy yob jahr annee ano anno jaar geburtsjahr"),
    "month": Role("category", "month mm monat mois mes mese maand"),
    "day": Role("number", "day dd jour dia giorno dag"),
    "email": Role("email", "email mail emailaddress mailaddress mbox courriel correo epost emailadresse"),
    "phone": Role(
        "phone",
        "phone telephone tel ph phonenumber phoneno telefon telefono telefone telefoon telefonnummer "
        "telefoonnummer contactnumber contactno телефон 电话 電話 電話番号",
    ),
    "mobile": Role("phone", "mobile cell cellphone mobilephone mobil handy movil celular cellulare gsm"),
    "fax": Role("phone", "fax telefax"),
    "street": Role(
        "street",
        "street streetaddress address addr addressline road strasse str adresse anschrift rue calle "
        "direccion domicilio indirizzo via straat adres rua endereco morada ulica адрес улица 地址 住所",
    ),
    "house_number": Role(
        "place",
        "housenumber houseno housenum streetnumber streetno streetnum buildingnumber hausnummer hausnr "
        "huisnummer civico",
    ),
    "postcode": Role(
        "place",
        "postcode postalcode postal zip zipcode plz postleitzahl codepostal cp codigopostal cap cep "
        "postnummer pincode",
    ),
    "city": Role(
        "place",
        "city town suburb locality municipality village stadt ort wohnort ville commune ciudad localidad "
        "citta comune cidade plaats woonplaats stad miasto город 城市",
    ),
    "region": Role(
        "place", "state province region county district canton bundesland provincia regione provincie"
    ),
    "country": Role("place", "country nation nationality land pays pais paese kraj"),
    "birth_place": Role(
        "place",
        "birthplace placeofbirth pob birthcity cityofbirth geburtsort lieudenaissance lugardenacimiento "
        "luogodinascita geboorteplaats",
    ),
    "place": Role("place", "place location lieu lugar luogo"),
    "latitude": Role("number", "latitude lat breitengrad latitud latitudine"),
    "longitude": Role("number", "longitude lon lng long laengengrad langengrad longitud longitudine"),
    "point": Role("point", "coordinates coords latlon latlng latlong geometry geom geo wkt point"),
    "identifier": Role(
        "identifier",
        "id identifier key code uuid guid ref ssn sin nino nhs tin ein vat iban passport isbn issn doi ean "
        "upc gtin sku mpn asin orcid lei duns mrn npi siren siret nif dni cpf cnpj bsn barcode serial "
        "modelno modelnumber partnumber partno accountnumber accountno kundennummer",
    ),
    "url": Role("word", "url uri website homepage web link webseite"),
    "price": Role("number", "price cost preis prix precio prezzo prijs preco"),
    "duration": Role("number", "duration length runtime dauer duree duracion durata"),
    "age": Role("number", "age alter edad eta leeftijd idade"),
    "amount": Role(
        "number",
        "amount total salary income balance revenue quantity qty count weight height width population "
        "rating score votes budget betrag montant importe",
    ),
    "description": Role(
        "text",
        "description desc descr abstract summary comment comments note notes details plot synopsis "
        "overview beschreibung descripcion descrizione omschrijving descricao",
    ),
    "creator": Role(
        "text", "author authors creator creators artist artists writer writers autor auteur autore"
    ),
    "contributor": Role(
        "text", "director directors editor editors actor actors cast starring producer manager owner"
    ),
    "brand": Role("text", "brand manufacturer maker make mfr publisher marke hersteller marque marca"),
    "venue": Role("text", "venue journal booktitle conference album series"),
    "job": Role("text", "jobtitle occupation profession job position beruf"),
    "category": Role(
        "category",
        "category type kind class status genre language lang currency colour color department dept "
        "kategorie categorie categoria",
    ),
}
PERSONAL_NAMES = ("given_name", "middle_name", "family_name", "maiden_name", "person_name")
