"""What a column can hold, as the matcher tells columns apart."""

from typing import Literal

Kind = Literal[
    "given_name",
    "family_name",
    "person_name",  # a whole name
    "birth_date",
    "date",
    "email",
    "phone",
    "street",  # an address line
    "place",  # a town, region, country, postcode or house number
    "point",
    "identifier",
    "number",
    "category",  # one of a few values, such as a gender or an honorific
    "word",  # other short text
    "title",  # what a thing is called: a product, a company, a paper, or a whole unsplit line
    "text",  # other text of several words
]
