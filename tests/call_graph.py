"""Which functions of the package can write, worked out from the source with mypy's types.

The core writes what a user keeps through the `GATES`, so a function writes if it can reach one.
A file written with `durable=False` is a cache, and does not count.
"""

from mypy import build, nodes, types
from mypy.find_sources import create_source_list
from mypy.options import Options
from mypy.server.subexpr import get_subexpressions

GATES = {
    *("curator_tui.files.write_atomically", "curator_tui.files.rewrite_files"),
    *("curator_tui.git.stage", "curator_tui.upkeep.purge.restage_log"),
    "curator_tui.instructions.connect.subfolder.make_link",
}


class CallGraph:
    """The package, and some `extra` modules given as text, with what each function refers to."""

    def __init__(self, package, extra):
        options = Options()
        options.incremental, options.no_site_packages = False, True
        options.preserve_asts = options.export_types = options.check_untyped_defs = True
        sources = create_source_list([str(package)], options)
        sources += [build.BuildSource(f"{name}.py", name, text) for name, text in extra.items()]
        result = build.build(sources, options)
        self._types = result.types
        self.modules = {source.module: result.files[source.module] for source in sources}

    def writers(self, module_names):
        """The full names of the functions and methods in these modules that can write."""
        uses = {}
        for module in module_names:
            for name, node in _definitions(module, self.modules[module].defs):
                uses.setdefault(name, set()).update(self._references(node))
        assert uses.keys() >= GATES, "A gate was renamed"
        found = set(GATES)
        while more := {name for name, used in uses.items() if used & found} - found:
            found |= more
        return found

    def uses(self, module_name):
        """The full name of everything that a module imports or refers to."""
        module = self.modules[module_name]
        for node in module.imports:
            if isinstance(node, nodes.ImportFrom):
                yield from (f"{node.id}.{name}" for name, _ in node.names)
        yield from self._references(module)

    def _references(self, tree):
        found = get_subexpressions(tree)
        to_caches = {call.callee for call in found if _writes_a_cache(call)}
        for node in found:
            if isinstance(node, nodes.RefExpr) and node not in to_caches:
                yield node.fullname
            if isinstance(node, nodes.MemberExpr):
                for receiver in _classes(self._types.get(node.expr)):
                    if owner := receiver.get_containing_type_info(node.name):
                        yield f"{owner.fullname}.{node.name}"


def _definitions(scope, statements):
    """Each function, method and table by its full name. A constructor goes by its class's."""
    for node in statements:
        if isinstance(node, nodes.ClassDef):
            yield from _definitions(node.fullname, node.defs.body)
        elif isinstance(node, (nodes.FuncDef, nodes.Decorator, nodes.OverloadedFuncDef)):
            yield scope if node.name == "__init__" else f"{scope}.{node.name}", node
        elif isinstance(node, nodes.AssignmentStmt) and isinstance(node.lvalues[0], nodes.NameExpr):
            yield f"{scope}.{node.lvalues[0].name}", node.rvalue


def _writes_a_cache(node):
    if not (isinstance(node, nodes.CallExpr) and "durable" in node.arg_names):
        return False
    return getattr(node.args[node.arg_names.index("durable")], "name", None) == "False"


def _classes(of_value):
    """The classes that a value of this type may be an instance of."""
    match proper := types.get_proper_type(of_value):
        case types.Instance():
            return [proper.type]
        case types.TupleType():
            return [proper.partial_fallback.type]
        case types.UnionType():
            return [found for item in proper.items for found in _classes(item)]
        case types.CallableType() if proper.is_type_obj():
            return [proper.type_object()]
    return []
