from tests.cli.command import AXPY, scoplens, write


def test_a_stale_fix_fails_the_check_until_it_is_refreshed():
    path = write("axpy.c", AXPY)
    scoplens("fix", path, "--action", "simd")
    path.write_text("y[i] -=".join(path.read_text().rsplit("y[i] +=", 1)))
    printed = scoplens("check", path, status=1).stdout
    assert "[stale-fix]" in printed
    assert "1 stale fix." in printed
    scoplens("fix", path, "--action", "refresh")
    scoplens("check", path)
    scoplens("fix", path, "--action", "revert")
    assert path.read_text() == AXPY.replace("y[i] +=", "y[i] -=")
    scoplens("fix", path, "--action", "revert", status=1)
