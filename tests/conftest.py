import ctypes

import pytest

# The module in build/ needs the toolchain's, which Python finds; pyarrow would load the system's.
ctypes.CDLL("libstdc++.so.6")
pytest.register_assert_rewrite("folders", "program", "values")
pytest_plugins = ["object_store"]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, so that file names in messages are short."""
    monkeypatch.chdir(tmp_path)
