"""Adapters that give other libraries' estimators scikit-learn's behavior, one module per library.

To add a library, subclass `base.LibraryAdapter` as `Adapter` in a module named after the library's
package, and list that name in `base.ADAPTED_PACKAGES`.
"""
