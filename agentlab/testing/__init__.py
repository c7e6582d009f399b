"""Test an agent of your own, with no key and no network."""
