"""Lab 13's kitchen: notes on its dishes, and the card that a dish gets on the menu."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel

DISHES = {
    "Leek Tart": ("egg", "gluten", "milk"),
    "Mussel Stew": ("celery", "molluscs"),
    "Walnut Salad": ("mustard", "nuts"),
    "Trout Pie": ("fish", "gluten"),
    "Plum Crumble": ("gluten", "nuts"),
}
SUPPLIERS = ("Hollow Farm", "Quay Market", "Larch Valley", "Mill Lane")
NO_NOTES = "The kitchen has no notes on that dish."


class MenuCard(BaseModel):
    """What a guest reads about a dish. None means that the value is unknown."""

    dish: str
    blurb: str
    allergens: list[str] | None
    price: int | None


class Ballot(BaseModel):
    dish: str


@dataclass(frozen=True)
class Note:
    dish: str
    supplier: str
    allergens: tuple[str, ...]
    price: int

    def __str__(self) -> str:
        return (
            f"Dish: {self.dish}. Supplier: {self.supplier}. "
            f"Allergens: {', '.join(self.allergens)}. Price: {self.price}."
        )


class Kitchen:
    """The seed decides each dish's supplier and price."""

    def __init__(self, seed: int = 0) -> None:
        rng = random.Random(f"kitchen {seed}")
        self.notes = {
            dish: Note(dish, rng.choice(SUPPLIERS), allergens, rng.randint(8, 29))
            for dish, allergens in DISHES.items()
        }
        self.searches: list[str] = []

    @property
    def search_notes(self) -> Callable[[str], str]:
        def search_notes(query: str) -> str:
            """Search the kitchen's notes for a dish's supplier, allergens and price."""
            self.searches.append(query)
            found = [str(n) for dish, n in self.notes.items() if dish.lower() in query.lower()]
            return "\n".join(found) or NO_NOTES

        search_notes.__qualname__ = "search_notes"  # the name in Python's error messages
        return search_notes
