import pytest

from biasvar.native_libraries import limit_native_threads


@pytest.fixture(autouse=True)
def single_native_thread():
    """Limit BLAS and OpenMP to one thread, as the engine does."""
    with limit_native_threads():
        yield
