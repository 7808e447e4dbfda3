"""import-linter holds the layers, and siblings. A cycle through a package's own `__init__` it does not see."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("reportgen", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "reportgen.runner.pipeline" in TopologicalSorter(imports).static_order()
