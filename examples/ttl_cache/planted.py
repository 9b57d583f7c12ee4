"""The real cache, with a fault planted in it."""

from cache_model import Adapter


class RenewsOnRead(Adapter):
    """Reading an entry gives it a new lease of life."""

    def __getitem__(self, key):
        value = super().__getitem__(key)
        self[key] = value
        return value
