"""Set-up, for a reader who has only the site. benchmarks/site_setup.py runs its commands."""

import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from hatchling.builders.wheel import WheelBuilder

from course.site.draft import Draft
from course.site.install_page import build_wheel, clone_address, with_install_commands
from course.site.settings import SOURCES
from grader.labs import data_root


@pytest.mark.parametrize(
    ("files", "address"),
    [
        ("https://github.com/school/course/blob/1a2b3c", "https://github.com/school/course"),
        ("https://github.com/school/src/tree/feature/tree/x/", "https://github.com/school/src"),
        ("https://git.example:8443/a/b/course/-/blob/main", "https://git.example:8443/a/b/course"),
        ("https://git.example/school/course/src/branch/main", "https://git.example/school/course"),
        ("https://github.com/school/course/", "https://github.com/school/course"),
        ("https://example.org/files", ""),
        ("https://example.org/a/b;reboot/blob/main", ""),
        ("https://name:secret@git.example/school/course", ""),
        ("", ""),
    ],
)
def test_the_address_to_clone_comes_from_that_of_the_files(files, address):
    assert clone_address(files) == address


def test_a_known_repository_is_cloned_and_nothing_is_packed(tmp_path):
    doc = (data_root() / "docs/learners.md").read_text(encoding="utf-8")
    page = with_install_commands(doc, Draft(tmp_path, SOURCES), "https://github.com/school/course/blob/main")
    assert "git clone https://github.com/school/course nightrun\ncd nightrun\nmake start\n" in page
    assert "<!--" not in page and list(tmp_path.iterdir()) == []


def test_the_download_holds_what_a_built_wheel_holds():
    archive = zipfile.ZipFile(io.BytesIO(build_wheel()))
    built = {file.distribution_path for file in WheelBuilder(str(data_root())).recurse_included_files()}
    assert {name for name in archive.namelist() if ".dist-info/" not in name} == built
    assert all(entry.file_size for entry in archive.infolist() if ".dist-info/" in entry.filename)


def test_set_up_installs_the_file_that_it_offers(site):
    page = BeautifulSoup((site / "docs/learners/index.html").read_bytes(), "html.parser").article
    offered = site / "docs/learners" / page.select_one("a[download]")["href"]
    assert zipfile.is_zipfile(offered) and f"pip install {offered.name}\n" in page.pre.text
    assert "clone" not in page.text
