"""`/model-guard`, which the person types."""

from hooks.server.limits import enforcement, words
from hooks.server.settling import settle
from hooks.server.visit import Visit


def run(visit: Visit, arguments: str) -> str:
    books = visit.books()
    match arguments.strip().lower():
        case "allow":
            return enforcement.lift_all(visit, books)
        case "":
            settle(visit)
            if not books.spending.tallies:
                return "No agent has run in this session."
            listing = words.listing(books.spending.tallies.values(), visit.running())
            return f"{books.status(visit, visit.running())}\n{listing}"
        case _:
            return words.USAGE
