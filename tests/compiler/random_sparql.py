"""Random data and queries, kept to where Oxigraph follows the standard.

Left out, and tested against the standard instead: literals that are not canonical, the order of
booleans and of NaN, the truth of a tagged or ill-formed literal, products and quotients of decimals,
dates with and without a zone on one day, repeats in `|` and `!` paths, sums of times, paths under
GRAPH ?g, and GROUP_CONCAT of anything but plain strings.
"""

PREFIXES = "PREFIX : <https://example.org/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
NODES = [f":n{number}" for number in range(6)]
INTEGERS = ["0", "1", "2", "3", "-7", "40", "9223372036854775807"]
NUMBERS = [
    *INTEGERS,
    "1.5",
    "-0.25",
    "2.75",
    '"2"^^xsd:decimal',
    '"2"^^xsd:double',
    '"0.5"^^xsd:double',
    '"1.5"^^xsd:float',
]
STRINGS = [
    '""',
    '"a"',
    '"Ab c"',
    '"abab"',
    '"12"',
    '"-3.50"',
    '"é李ß"',
    '"2020-02-29"',
    '"true"',
    '"it\'s \\"x\\"\\n"',
]
TAGGED = ['"a"@en', '"ab"@en', '"a"@fr', '"Ab c"@en-gb']
TIMES = [
    '"2020-01-01"^^xsd:date',
    '"1999-12-31"^^xsd:date',
    '"2021-06-01+02:00"^^xsd:date',
    '"-0044-03-15"^^xsd:date',
    '"2020-01-01T10:00:00Z"^^xsd:dateTime',
    '"2020-01-01T12:00:00+02:00"^^xsd:dateTime',
    '"2020-03-01T09:30:15.25"^^xsd:dateTime',
]
OTHERS = ['"x"^^:custom', '"2020"^^xsd:gYear', '"P1D"^^xsd:dayTimeDuration', "true", "false"]
ANYTHING = NODES + NUMBERS + STRINGS + TAGGED + TIMES + OTHERS
# Some properties hold one kind of value, as most real ones do, and some hold several.
RANGES = {
    ":link": NODES,
    ":next": NODES,
    ":count": INTEGERS,
    ":size": NUMBERS,
    ":name": STRINGS + TAGGED,
    ":when": TIMES,
    ":any": ANYTHING,
}
PATTERNS = [
    "a",
    "^a",
    "b$",
    "(a)(b)",
    "[0-9]+",
    "\\\\d",
    "\\\\s+",
    "\\\\w\\\\b",
    "[^a-c]",
    "a|李",
    "b*",
    "(?i)A",
    ".",
]
NUMBER_FORMS = """
    ({n} + {n}); ({n} - {n}); ({n} * {i}); ({v} / 4); (- {v}); ABS({n}); CEIL({n}); FLOOR({n}); ROUND({n});
    STRLEN({s}); xsd:integer({a}); xsd:decimal({s}); xsd:double({a});
    YEAR({a}); MONTH({v}); DAY({v}); HOURS({v}); SECONDS({v})"""
STRING_FORMS = """
    STR({a}); LANG({a}); UCASE({s}); LCASE({s}); CONCAT({s}, {s}); SUBSTR({s}, {i}); SUBSTR({s}, {i}, {i});
    STRBEFORE({s}, {s}); STRAFTER({s}, "b"); REPLACE({s}, {p}, "<$0>"); REPLACE({s}, {p}, "", "i");
    ENCODE_FOR_URI({s}); MD5({s}); SHA256({s}); SHA512({s}); STRLANG({s}, "de"); xsd:string({a}); TZ({v})"""
OTHER_FORMS = """
    {n}; {s}; {t}; IF({t}, {a}, {a}); COALESCE({a}, {a}); DATATYPE({a}); xsd:date({a}); xsd:dateTime({a});
    xsd:boolean({a}); IRI(CONCAT("https://example.org/n", STR({n}))); IRI(CONCAT("urn:x:", {s}));
    STRDT({s}, :custom)"""
TEST_FORMS = """
    ({a} = {a}); ({a} != {a}); ({a} < {c}); ({n} > {n} + 0); ({s} <= {c}); ({v} >= {c}); ({t} && {t});
    ({t} || {t}); (!{t}); BOUND({v}); isIRI({a}); isLiteral({a}); isNumeric({a}); sameTerm({a}, {v});
    ({a} IN ({c}, {a})); ({v} NOT IN (:n1, :n2)); CONTAINS({s}, {s}); STRSTARTS({s}, "a"); STRENDS({s}, {s});
    REGEX({s}, {p}); REGEX({s}, {p}, "i"); LANGMATCHES(LANG({v}), "en"); ({v} > "2000-01-01"^^xsd:date);
    ({v} < "2020-02-01T00:00:00Z"^^xsd:dateTime)"""


def random_triples(rng, count):
    predicates = rng.choices(list(RANGES), k=count)
    return [(rng.choice(NODES), predicate, rng.choice(RANGES[predicate])) for predicate in predicates]


class Expressions:
    def __init__(self, rng, variables):
        self.rng, self.variables = rng, variables

    def _pick(self, depth, constants, forms):
        """Each form's {n}, {s}, {t}, {a} and {i} become a number, string, test, anything or small integer."""
        rng = self.rng
        if depth <= 0 or rng.random() < 0.2:
            return rng.choice(self.variables if rng.random() < 0.75 else constants)
        return self._fill(rng.choice(forms.split(";")), depth - 1)

    def _fill(self, form, depth):
        rng = self.rng
        makers = {
            "n": lambda: self.number(depth),
            "s": lambda: self.string(depth),
            "t": lambda: self.test(depth),
            "a": lambda: self.anything(depth),
            "v": lambda: rng.choice(self.variables),
            "i": lambda: str(rng.randint(-1, 4)),
            "c": lambda: rng.choice(NUMBERS + STRINGS),
            "p": lambda: f'"{rng.choice(PATTERNS)}"',
        }
        first, *rest = form.split("{")
        return first + "".join(makers[part[0]]() + part[2:] for part in rest)

    def number(self, depth):
        return self._pick(depth, NUMBERS, NUMBER_FORMS)

    def string(self, depth):
        return self._pick(depth, STRINGS + TAGGED, STRING_FORMS)

    def anything(self, depth):
        return self._pick(depth, ANYTHING, OTHER_FORMS)

    def test(self, depth):
        return self._fill(self.rng.choice(TEST_FORMS.split(";")) if depth > -2 else "BOUND({v})", depth - 1)


class Queries:
    def __init__(self, rng):
        self.rng, self.made = rng, 0
        self.nodes, self.values = ["?a", "?b", "?c"], ["?x", "?y"]

    def expressions(self):
        return Expressions(self.rng, self.nodes[:2] + self.values * 2)

    def fresh(self):
        self.made += 1
        self.values.append(f"?v{self.made}")
        return self.values[-1]

    def triple(self, path_share=0.15):
        rng = self.rng
        subject = rng.choice(self.nodes if rng.random() < 0.9 else NODES)
        if rng.random() < path_share:
            paths = [
                ":link/:next",
                "^:link",
                ":link+",
                ":next*",
                "(:link|^:next)+",
                ":link?",
                ":link/:next*",
                "(:link/^:next)+",
                "(:next/:any)*",
                "(:link*/:next)?",
                "(!(:any|:size))+",
            ]
            return f"{rng.choice(self.nodes)} {rng.choice(paths)} {rng.choice(self.nodes)} ."
        predicate = rng.choice(list(RANGES))
        variables = self.nodes if RANGES[predicate] is NODES else self.values
        object_ = rng.choice(variables if rng.random() < 0.85 else RANGES[predicate])
        return f"{subject} {'?p' if rng.random() < 0.1 else predicate} {object_} ."

    def step(self, depth):
        rng = self.rng
        kinds = ["triple"] * 3 + ["filter", "bind", "values"]
        kinds += ["optional", "optional", "union", "minus", "exists", "select", "graph"] * (depth > 0)
        match rng.choice(kinds):
            case "triple":
                return self.triple()
            case "filter":
                return f"FILTER({self.expressions().test(1)})"
            case "bind":
                return f"BIND({self.expressions().anything(2)} AS {self.fresh()})"
            case "values":
                rows = (
                    f"({rng.choice([*NODES, 'UNDEF'])} {rng.choice([*ANYTHING, *['UNDEF'] * 20])})"
                    for _ in range(3)
                )
                return (
                    f"VALUES ({rng.choice(self.nodes)} {rng.choice(self.values[:2])}) {{ {' '.join(rows)} }}"
                )
            case "union":
                return f"{self.block(depth - 1)} UNION {self.block(depth - 1)}"
            case "exists":
                test = f"FILTER({self.expressions().test(0)})" * (rng.random() < 0.4)
                triple = " ".join(map(rng.choice, (self.nodes, list(RANGES), ["?y", "?b", "?z"])))
                deep = [
                    f"{{ {self.triple()} {test} }} UNION {{ {self.triple()} }}",
                    f"OPTIONAL {{ {self.triple()} }} {test}",
                ]
                test = rng.choice([test, test, *deep])
                exists = f"{rng.choice(['', 'NOT '])}EXISTS {{ {triple} {test} }}"
                return f"FILTER({exists})" if rng.random() < 0.7 else f"BIND({exists} AS {self.fresh()})"
            case "select":
                return f"{{ {self.select(depth - 1)} }}"
            case "graph":
                return f"GRAPH {rng.choice(['?g', '<https://example.org/graph/one>'])} {{ {self.triple(0)} }}"
            case kind:
                return f"{kind.upper()} {self.block(depth - 1)}"

    def block(self, depth):
        return f"{{ {self.triple()} {' '.join(self.step(depth) for _ in range(self.rng.randint(0, 3)))} }}"

    def look_up(self):
        rng = self.rng
        node, value = rng.choice(NODES), rng.choice(INTEGERS)
        starts = [
            f"{node} ?p ?a .",
            f"?a :link {node} .",
            f"?a :count {value} .",
            f"VALUES ?a {{ :n0 {node} }}",
        ]
        steps = [rng.choice(starts)]
        for _ in range(rng.randint(0, 3)):
            triples = " ".join(self.triple() for _ in range(rng.choice([1, 1, 2])))
            steps.append(f"OPTIONAL {{ {triples} }}" if rng.random() < 0.5 else triples)
        return f"SELECT {rng.choice(['*', 'DISTINCT ?a ?b', 'DISTINCT ?x', '?y ?a'])} {{ {' '.join(steps)} }}"

    def select(self, depth):
        rng, where = self.rng, self.block(depth)
        if rng.random() < 0.7:
            chosen = "*" if rng.random() < 0.4 else " ".join(rng.sample(self.nodes + self.values, 3))
            return f"SELECT {rng.choice(['', 'DISTINCT'])} {chosen} {where}"
        value, key = rng.choice(self.values), rng.choice(["", "?a", "?a ?b", "?x"])
        forms = [
            "COUNT(*)",
            "COUNT({})",
            "COUNT(DISTINCT {})",
            "MIN(STR({}))",
            "MAX(xsd:decimal({}))",
            "MAX(STR(?b))",
        ]
        forms += ["SUM(STRLEN(STR({})))", "SUM(DISTINCT IF(ABS({0}) < 99, {0}, 0))", "AVG(STRLEN(STR({})))"]
        forms += ["STRLEN(GROUP_CONCAT(DISTINCT STR({})))"]
        aggregates = " ".join(f"({form.format(value)} AS {self.fresh()})" for form in rng.sample(forms, 2))
        having = "HAVING (COUNT(*) > 1)" * (rng.random() < 0.2)
        return f"SELECT {key} {aggregates} {where} {'GROUP BY ' * bool(key)}{key} {having}"
