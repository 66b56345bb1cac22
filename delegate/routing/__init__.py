"""Telling a request to delegate from talk about a vendor, in Korean and English."""
