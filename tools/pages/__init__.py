"""The generated pages of the manual. Each module has a `page` that returns one as Markdown."""
