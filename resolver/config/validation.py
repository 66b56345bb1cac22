"""Turn pydantic's validation errors into short messages that can be translated."""

from pydantic import ValidationError

from common.i18n import N_, Translatable

_REASONS = {
    "greater_than": N_("must be greater than {gt}."),
    "greater_than_equal": N_("must be {ge} or more."),
    "less_than_equal": N_("must be {le} or less."),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), N_("must be a whole number.")),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), N_("must be a number.")),
    "decimal_parsing": N_("must be an amount, such as 50000 or 5만원."),
    **dict.fromkeys(
        ("url_parsing", "url_scheme", "url_type"), N_("must be a URL that starts with http:// or https://.")
    ),
    "date_from_datetime_parsing": N_("must be a date, such as 2027-06-30."),
    "string_type": N_("must be text."),
    "missing": N_("is missing."),
    "extra_forbidden": N_("is not a known key."),
}


def explain_error(error: ValidationError) -> str:
    """Return the reason why pydantic rejected the first invalid value."""
    detail = error.errors()[0]
    context = detail.get("ctx", {})
    if detail["type"] == "value_error":  # raised by a validator of ours
        message: str = context["error"].args[0]
        return message
    reason = _REASONS.get(detail["type"], N_("has the wrong format."))
    return Translatable(reason, **{name: str(value).removesuffix(".0") for name, value in context.items()})
