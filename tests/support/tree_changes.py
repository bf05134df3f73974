"""Makes mistakes in trees, and carries out lists of changes, by means that share nothing with the search."""

from visgeo.trees import tree_from_edges


def random_tree(rng, curves):
    reach = rng.choice([2, 6, curves + 1])
    return [-1, *(rng.choice([0, *range(max(0, node - reach), node)]) for node in range(1, curves + 1))]


def as_tree(parents):
    return tree_from_edges(list(parents.items()), 0)


def as_parents(tree):
    return dict(list(enumerate(tree))[1:])


def is_within(parents, node, curve):
    while node not in (0, curve):
        node = parents[node]
    return node == curve


def without(tree, curve):
    parents = as_parents(tree)
    del parents[curve]
    return as_tree({node: tree[curve] if parent == curve else parent for node, parent in parents.items()})


def with_extra(tree, region, around):
    return as_tree(as_parents(tree) | {"extra": region} | dict.fromkeys(around, "extra"))


def moved(tree, curve, region):
    """None if the region lies in the curve."""
    return as_tree(as_parents(tree) | {curve: region}) if not is_within(tree, region, curve) else None


def with_a_mistake(rng, tree, kind=None):
    kind = kind or rng.choice(["missing", "invented", "moved"])
    if kind == "invented" or len(tree) == 1:
        region = rng.randrange(len(tree))
        share = rng.choice([0, 0.5, 1])
        return with_extra(
            tree, region, [n for n, parent in enumerate(tree) if parent == region and rng.random() < share]
        )
    curve = rng.randrange(1, len(tree))
    if kind == "missing":
        return without(tree, curve)
    return moved(tree, curve, rng.choice([node for node in range(len(tree)) if not is_within(tree, node, curve)]))


def applied(answer, correction):
    """The parent of each curve after the changes, in the truth's numbers. Each must say what is so at its turn."""
    names = {node: correction.pairing.get(node, f"invented {node}") for node in range(len(answer))}
    parents = {names[node]: names[parent] for node, parent in as_parents(answer).items()}
    for kind, curve, region, around, origin in correction.changes:
        if kind == "remove":
            assert {node for node in parents if parents[node] == names[curve]} == set(around)
            real = outer = parents.pop(names[curve])
            while isinstance(real, str):
                real = parents[real]
            assert real == region
            parents |= dict.fromkeys(around, outer)
        elif kind == "add":
            assert curve not in parents and (region == 0 or region in parents)
            assert all(parents[node] == region for node in around)
            parents |= {curve: region} | dict.fromkeys(around, curve)
        else:
            assert parents[curve] == origin != region and not is_within(parents, region, curve)
            assert {node for node in parents if parents[node] == curve} == set(around)
            parents[curve] = region
    return parents
