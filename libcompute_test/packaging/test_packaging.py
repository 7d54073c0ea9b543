"""Uses the library from a project outside the checkout, in each way that it is offered."""

import os
import pathlib
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest

HERE = pathlib.Path(__file__).resolve().parent
SOURCES = HERE.parents[1]
BUILD = pathlib.Path(os.environ["COMPUTE_BUILD"])
NOT_FOR_THE_LIBRARY = ["CLI11", "nlohmann_json", "PNG", "JPEG", "doctest", "rapidcheck", "Python3"]


class Outside(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        shutil.copytree(HERE / "consumer", self.folder / "consumer")

    def call(self, *words, **env):
        done = subprocess.run(list(map(str, words)), cwd=self.folder, text=True,
                              capture_output=True, env={**os.environ, **env})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def install_and_move(self):
        self.call("cmake", "--install", BUILD, "--prefix", "first")
        return (self.folder / "first").rename(self.folder / "moved")

    def consume(self, build, *options):
        self.call("cmake", "-S", "consumer", "-B", build, *options)
        self.call("cmake", "--build", build)
        self.assertEqual(self.call(f"{build}/consumer"), "5050")


class Installed(Outside):
    def test_pkg_config_after_a_move(self):
        prefix = self.install_and_move()
        self.assertEqual(list(prefix.rglob("internal")), [])
        description = next(prefix.rglob("libcompute.pc"))
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "libcompute",
                                      PKG_CONFIG_PATH=str(description.parent)))
        self.call(os.environ["CXX"], "-std=c++20", "consumer/main.cpp", "-o", "plain", *flags)
        folders = ":".join(flag[2:] for flag in flags if flag.startswith("-L"))
        self.assertEqual(self.call("./plain", LD_LIBRARY_PATH=folders), "5050")

    def test_another_version_of_caf_is_refused(self):
        prefix = self.install_and_move()
        for version in ("1706", "10100", "1800", "20000"):
            (self.folder / version / "caf").mkdir(parents=True)
            (self.folder / version / "caf/config.hpp").write_text(f"#define CAF_VERSION {version}\n")
        (self.folder / "CMakeLists.txt").write_text("""
            cmake_minimum_required(VERSION 3.25)
            project(mixed CXX)
            add_library(CAF::core INTERFACE IMPORTED)
            target_include_directories(CAF::core INTERFACE "${PROJECT_SOURCE_DIR}/${HEADERS}")
            find_package(libcompute REQUIRED)""")
        results = [subprocess.run(["cmake", "-B", "mixed", f"-DHEADERS={headers}",
                                   f"-DCMAKE_PREFIX_PATH={prefix}"],
                                  cwd=self.folder, text=True, capture_output=True)
                   for headers in ("1706", "10100", "1800", "20000")]
        refusals = [done.stderr for done in results if done.returncode != 0]
        self.assertEqual(len(refusals), 3)
        self.assertIn("It was built with CAF", refusals[0])
        for refusal, version in zip(refusals[1:], ("0.18.0", "2.0.0")):
            self.assertIn("0.17.6 and 1.1.x", refusal)
            self.assertIn(version, refusal)


class Released(Outside):
    def test_the_programs_and_samples_of_each_release(self):
        prefix = self.install_and_move()
        checks = sorted(SOURCES.glob("libcompute_test/released/*/check.py"))
        self.assertTrue(checks)
        for check in checks:
            build = self.folder / check.parent.name
            self.call("cmake", "-S", check.parent, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
            self.call("cmake", "--build", build)
            self.call(sys.executable, "-B", check, COMPUTE_BIN=prefix / "bin", RELEASED_BIN=build)


class Debian(Outside):
    def test_the_package(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        package = next(self.folder.glob("*.deb"))
        self.assertIn("libcaf-dev", self.call("dpkg-deb", "--field", package, "Depends"))
        self.call("dpkg-deb", "--extract", package, "root")
        self.assertIn("(default)", self.call("root/usr/bin/compute", "devices"))
        self.consume("found", f"-DCMAKE_PREFIX_PATH={self.folder}/root/usr")


class Fetched(Outside):
    def test_the_library_alone_as_a_shared_one(self):
        origin = self.folder / "origin"
        shutil.copytree(SOURCES, origin, ignore=lambda folder, names: [
            name for name in names
            if pathlib.Path(folder) == SOURCES and name.startswith((".", "build"))])
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost",
               "-c", "commit.gpgsign=false"]
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
            self.call(*git, *words)
        self.consume("fetched", f"-DGIT_URL={origin.as_uri()}", "-DBUILD_SHARED_LIBS=ON",
                     "-DCOMPUTE_INSTALL=ON", f"-DCOMPUTE_UNIT={os.environ['COMPUTE_UNIT']}",
                     "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
                     f"-DCMAKE_CXX_COMPILER_LAUNCHER={sys.executable};{HERE / 'reuse_objects.py'}",
                     *(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in NOT_FOR_THE_LIBRARY))

        self.call("cmake", "--install", "fetched", "--prefix", "prefix")
        shutil.rmtree(self.folder / "fetched")
        self.assertTrue(list((self.folder / "prefix").rglob("libcompute.so")))
        self.consume("found", f"-DCMAKE_PREFIX_PATH={self.folder}/prefix")


if __name__ == "__main__":
    unittest.main()
