"""Algebra back to SPARQL text, for Oxigraph and endpoints. They get only this, never a user's own."""

from federate.errors import QueryError
from federate.rdf.terms import XSD_STRING, Term
from federate.sparql import algebra as a
from federate.sparql.regex import oxigraph_replacement, replacement_parts

_OPERATORS = frozenset(["||", "&&", "=", "!=", "<", ">", "<=", ">=", "+", "-", "*", "/", "!"])
_HIDDEN_NAME = "hidden·"


def variable_name(variable: a.Var) -> str:
    if variable.is_hidden:
        return _HIDDEN_NAME + variable.name[1:].encode().hex()
    return variable.name


def write_select(select: a.Select) -> str:
    variables = _all(select.variables) or f"?{_HIDDEN_NAME}"
    text = f"SELECT {'DISTINCT ' * select.distinct}{variables} WHERE {write(select.pattern)}"
    if select.order:
        text += " ORDER BY " + " ".join(
            f"{'DESC' if down else 'ASC'}({write(key)})" for key, down in select.order
        )
    if select.limit is not None:
        text += f" LIMIT {select.limit}"
    return text + (f" OFFSET {select.offset}" if select.offset else "")


def write(node: a.Step | a.Expression | a.Path | None) -> str:
    match node:
        case None:
            return "UNDEF"
        case a.Var():
            return "?" + variable_name(node)
        case Term():
            return str(node)
        case a.Path():
            return _path(node)
        case a.Call():
            return _call(node)
        case a.Exists(pattern):
            return f"EXISTS {write(pattern)}"
        case a.Aggregate(name, argument, distinct, separator):
            if name == "GROUP_CONCAT" and argument:  # Oxigraph joins only strings
                argument = a.call("STR", argument)
            option = f"; SEPARATOR={Term(separator, XSD_STRING)}" if name == "GROUP_CONCAT" else ""
            return f"{_name(name)}({'DISTINCT ' * distinct}{write(argument) if argument else '*'}{option})"
        case a.Triple(subject, predicate, object_):
            return f"{_all((subject, predicate, object_))} ."
        case a.Block(steps, filters):
            return f"{{ {_all(steps)} {' '.join(f'FILTER({write(test)})' for test in filters)} }}"
        case a.Optional(pattern):
            return f"OPTIONAL {write(pattern)}"
        case a.Minus(pattern):
            return f"MINUS {write(pattern)}"
        case a.Bind(variable, expression):
            return f"BIND({write(expression)} AS {write(variable)})"
        case a.Union(branches):
            return " UNION ".join(map(write, branches))
        case a.Values(variables, rows):
            return f"VALUES ({_all(variables)}) {{ {' '.join(f'({_all(row)})' for row in rows)} }}"
        case a.Graph(name, pattern):
            return f"GRAPH {write(name)} {write(pattern)}"
        case a.Group(pattern, keys, aggregates):
            named = " ".join(f"({write(aggregate)} AS {write(name)})" for name, aggregate in aggregates)
            grouping = f"GROUP BY {_all(keys)}" if keys else ""
            return f"{{ SELECT {_all(keys)} {named} WHERE {write(pattern)} {grouping} }}"
        case a.Select():
            return f"{{ {write_select(node)} }}"
        case a.Split():
            raise QueryError(
                "apf:strSplit cannot be combined with the rest of this query. Give it a query of its own."
            )
    raise QueryError("SERVICE is never passed on to another engine.")


def _all(nodes: tuple[a.Step | a.Expression | a.Path | None, ...], separator: str = " ") -> str:
    return separator.join(map(write, nodes))


def _path(path: a.Path) -> str:
    if path.operator == "!":
        return f"!({_all(path.parts, '|')})"
    inner = f"({_all(path.parts, path.operator)})"
    if path.operator == "^":
        return f"(^{inner})"
    return f"({inner}{path.operator})" if path.operator in "*+?" else inner


def _call(call: a.Call) -> str:
    name, args = call.name, call.args
    if name in _OPERATORS:
        return f"({name} {write(args[0])})" if len(args) == 1 else f"({_all(args, f' {name} ')})"
    if name == "IN":
        return f"({write(args[0])} IN ({_all(args[1:], ', ')}))" if args[1:] else "false"
    if name == "IRI":
        args = args[:1]  # the base goes to Oxigraph beside the text
    if name == "REPLACE" and isinstance(args[2], Term):
        flags = args[3].text if len(args) > 3 and isinstance(args[3], Term) else ""
        replacement = oxigraph_replacement(replacement_parts(args[2].text, flags))
        args = (*args[:2], args[2]._replace(text=replacement), *args[3:])
    return f"{_name(name)}({_all(args, ', ')})"


def _name(function: str) -> str:
    return f"<{function}>" if ":" in function else function
