"""FeatureIDE's XML: feature models, with or without attributes, and configurations."""

from typing import Literal

from statewalk.analyses.products.feature_model import (
    Condition,
    Constraint,
    FeatureModel,
    Group,
    Operation,
    Written,
)
from statewalk.analyses.products.formats.draft import Draft
from statewalk.analyses.products.terms import check_nesting
from statewalk.formats.text.xml_tree import XmlElement, parse_xml
from statewalk.model.errors import FileError, Location, did_you_mean

_FEATURE_TAGS = ("and", "or", "alt", "feature")
_NOTE_TAGS = ("description", "graphics", "tags", "property", "properties")
_OPERATORS: dict[str, tuple[Literal["!", "&", "|", "=>", "<=>"], int | None]] = {
    "not": ("!", 1),
    "conj": ("&", None),
    "disj": ("|", None),
    "imp": ("=>", 2),
    "eq": ("<=>", 2),
}


def parse_featureide(text: str, file: str) -> FeatureModel:
    document, draft = parse_xml(text, file), Draft(file)
    roots = [root for struct in document.named("struct") for root in _features_in(struct, draft)]
    if len(roots) != 1:
        raise FileError(
            f"this is not a FeatureIDE model: <{document.tag}> needs a <struct> with one root",
            where=Location(file, document.line),
        )
    _read_feature(roots[0], draft, depth=1)
    for child in (child for each in document.named("constraints") for child in each.children):
        if child.tag not in ("rule", *_NOTE_TAGS):
            raise FileError(
                f"<{child.tag}> is not a constraint",
                where=Location(file, child.line),
                hint="Put each constraint inside a <rule>.",
            )
    for rule in document.descendants("rule"):
        (condition,) = _operands(rule, 1, draft, depth=1)
        draft.constraints.append(Constraint(condition, rule.line))
    return draft.finish(root=1)


def _features_in(element: XmlElement, draft: Draft) -> list[XmlElement]:
    for child in element.children:
        if child.tag not in (*_FEATURE_TAGS, *_NOTE_TAGS, "attribute"):
            raise FileError(
                f"<{child.tag}> is not a kind of feature",
                where=Location(draft.file, child.line),
                hint=f"Choose from: {', '.join(_FEATURE_TAGS)}.",
            )
    return [child for child in element.children if child.tag in _FEATURE_TAGS]


def _read_feature(element: XmlElement, draft: Draft, depth: int) -> int:
    where = Location(draft.file, element.line)
    check_nesting(depth, where)
    if not (name := element.attributes.get("name", "").strip()):
        raise FileError(f"<{element.tag}> has no name", where=where)
    feature = draft.declare(name, element.line)
    for attribute in element.named("attribute"):
        if value := attribute.attributes.get("value"):
            written = Written(value, Location(draft.file, attribute.line))
            draft.describe(feature, {attribute.attributes.get("name", "").casefold(): written})

    mandatory, others = list[int](), list[int]()
    is_choice = element.tag in ("or", "alt")
    for child in _features_in(element, draft):
        needed = _is_mandatory(child, draft) and not is_choice
        (mandatory if needed else others).append(_read_feature(child, draft, depth + 1))
    if mandatory:
        draft.groups.append(Group(feature, mandatory, len(mandatory), len(mandatory), element.line))
    if others:
        most = 1 if element.tag == "alt" else len(others)
        draft.groups.append(Group(feature, others, int(is_choice), most, element.line))
    return feature


def _is_mandatory(element: XmlElement, draft: Draft) -> bool:
    where = Location(draft.file, element.line)
    for key in element.attributes.keys() - {"name", "mandatory", "abstract", "hidden"}:
        if hint := did_you_mean(key, ["mandatory"], most_listed=0):
            raise FileError(f"unknown attribute {key!r}", where=where, hint=hint)
    if (value := element.attributes.get("mandatory", "false").casefold()) not in ("true", "false"):
        raise FileError(f"'mandatory' must be true or false, not {value!r}", where=where)
    return value == "true"


def _operands(
    element: XmlElement, count: int | None, draft: Draft, depth: int
) -> tuple[Condition, ...]:
    children = [child for child in element.children if child.tag not in _NOTE_TAGS]
    if not children or len(children) != (count or len(children)):
        raise FileError(
            f"<{element.tag}> needs {count or 'at least 1'} inside it, but has {len(children)}",
            where=Location(draft.file, element.line),
        )
    return tuple([_condition(child, draft, depth) for child in children])


def _condition(element: XmlElement, draft: Draft, depth: int) -> Condition:
    where = Location(draft.file, element.line)
    check_nesting(depth, where)
    if element.tag == "var":
        return draft.number(element.text.strip(), element.line)
    if element.tag == "atmost1":
        return _at_most_one(_operands(element, None, draft, depth + 1))
    if element.tag not in _OPERATORS:
        raise FileError(
            f"<{element.tag}> is not a Boolean operator",
            where=where,
            hint=f"Choose from: var, atmost1, {', '.join(_OPERATORS)}.",
        )
    operator, count = _OPERATORS[element.tag]
    operands = _flattened(element) if count is None else element
    return Operation(operator, _operands(operands, count, draft, depth + 1))


def _at_most_one(operands: tuple[Condition, ...]) -> Condition:
    """Not one from each half, and so on within the halves: far shorter than listing all pairs."""
    if len(operands) == 1:
        return Operation("&", ())
    halves = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    not_both = Operation("!", (Operation("&", tuple(Operation("|", half) for half in halves)),))
    return Operation("&", (not_both, *(_at_most_one(half) for half in halves if len(half) > 1)))


def _flattened(element: XmlElement) -> XmlElement:
    """FeatureIDE saves a long conjunction or disjunction as a chain of pairs."""
    children, waiting = [], element.children[::-1]
    while waiting:
        child = waiting.pop()
        if child.tag == element.tag and child.children:
            waiting += child.children[::-1]
        else:
            children.append(child)
    return XmlElement(element.tag, {}, element.line, children=children)
