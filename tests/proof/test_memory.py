import pytest

from tokviz.proof.memory import free_bytes


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("", {"memory.max": "1000", "memory.current": "700", "memory.stat": "anon 600\ninactive_file 100\n"}),
        ("a", {"memory.max": "1000", "memory.current": "600", "memory.stat": "anon 600\n"}),
        ("memory", {"memory.limit_in_bytes": "1000", "memory.usage_in_bytes": "600", "memory.stat": ""}),
    ],
)
def test_a_containers_cap_bounds_the_free_memory(tmp_path, folder, files):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text("0::/a/b\n")
    assert free_bytes(tmp_path) > 10**6
    (group := tmp_path / "sys/fs/cgroup" / folder).mkdir(parents=True)
    for name, content in files.items():
        (group / name).write_text(content)
    assert free_bytes(tmp_path) == 400
