"""All the correct optimisations together."""

from armnn_py.specimens.optimiser import has
from armnn_py.specimens.right import graph_algebra, graph_formulas, graph_memory, graph_products


class OptimisesEverything(
    graph_algebra.FoldsConstants,
    graph_formulas.FusesNormalizations,
    graph_formulas.FusesGelu,
    graph_products.FusesClamps,
    graph_products.FoldsPadding,
    graph_products.MergesProducts,
    graph_algebra.SimplifiesArithmetic,
    graph_algebra.JoinsMovements,
    graph_algebra.JoinsConversions,
    graph_algebra.SharesResults,
    graph_memory.PlansMemory,
    when=has(),
):
    """Each rule works on what the others have left."""
