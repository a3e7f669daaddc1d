import subprocess
import sys
from pathlib import Path


def test_photos_to_names(tmp_path):
    example = Path(__file__).parents[1] / "examples" / "photos_to_names.py"
    done = subprocess.run([sys.executable, example, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("tray3_") == 20 and "Inventus regalis" in done.stdout
