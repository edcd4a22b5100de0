"""Sentences, tables and figures. Nothing here knows a kind of analysis."""
