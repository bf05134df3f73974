"""Makes the phrases of the question `refer`.

A `layout` is what a viewer can tell of a picture, and a `query` is a chain of steps that narrow its objects down.
`meaning` follows those steps, and gives up wherever a careful person might disagree. `choosing` searches for a query
that is clear, and `wording` puts it into English.
"""
