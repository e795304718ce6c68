import pytest

from fml.workers.machine import usable_cores, usable_memory


@pytest.mark.parametrize(
    "files",
    [
        {"cgroup": "0::/job/step", "job/cpu.max": "150000 100000", "job/memory.max": "5000"}
        | {"job/step/cpu.max": "max 100000", "job/step/memory.max": "max"},
        {"cgroup": "2:cpu,cpuacct:/job\n1:memory:/job", "memory/job/memory.limit_in_bytes": "5000"}
        | {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
    ],
)
def test_control_groups_limit_the_cores_and_the_memory(tmp_path, monkeypatch, files):
    monkeypatch.setattr("psutil.Process.cpu_affinity", lambda _: [0, 1, 2], raising=False)
    assert usable_cores(tmp_path) == 3
    for name, content in files.items():
        path = tmp_path / ("proc/self" if name == "cgroup" else "sys/fs/cgroup") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    assert (usable_cores(tmp_path), usable_memory(tmp_path)) == (1, 5_000)
