"""Keyword, similarity and hybrid search over the chunks of documents."""
