#!/usr/bin/env python3
"""Builds the files of a release into dist/, and prints their paths.

  packaging/release.py build                 this platform's archive, MCPB bundle, npm packages and wheel
  packaging/release.py registry OWNER/REPO   server.json, which lists the bundles in dist/ at their GitHub release URLs
"""

import argparse
import base64
import hashlib
import json
import os
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
EXE_SUFFIX = ".exe" if sys.platform == "win32" else ""
GLIBC_VERSION = "2.17"
COMPLETIONS = {
    "bash": "share/bash-completion/completions/canvasd",
    "fish": "share/fish/vendor_completions.d/canvasd.fish",
    "zsh": "share/zsh/site-functions/_canvasd",
    "powershell": "share/canvasd/canvasd.ps1",
}
# For each Rust target: Node's `platform` and `arch`, and the wheel's platform tag.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64", "linux_x86_64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64", "linux_aarch64"),
    "x86_64-apple-darwin": ("darwin", "x64", "macosx_10_12_x86_64"),
    "aarch64-apple-darwin": ("darwin", "arm64", "macosx_11_0_arm64"),
    "x86_64-pc-windows-msvc": ("win32", "x64", "win_amd64"),
    "aarch64-pc-windows-msvc": ("win32", "arm64", "win_arm64"),
}

Json = dict[str, Any]


@dataclass
class Release:
    version: str
    target: str
    is_portable: bool
    daemon: Path
    shim: Path
    license_files: list[Path]
    compression_level: int
    staging_directory: Path
    output_directory: Path

    @property
    def name(self) -> str:
        return f"canvasd-{self.version}-{self.target}"


def run_command(*command: str, **variables: str) -> str:
    """Returns the stdout of `command`, run with the additional environment `variables`."""
    arguments = [shutil.which(command[0]) or command[0], *command[1:]]
    environment = os.environ | variables
    result = subprocess.run(arguments, cwd=ROOT, env=environment, check=True, stdout=subprocess.PIPE, encoding="utf-8")
    return result.stdout


def read_json(path: Path) -> Json:
    return json.loads(path.read_text(encoding="utf-8"))


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def write_json(path: Path, value: Json) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def copy_files(files: list[Path], directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, directory)


def list_files(directory: Path) -> list[Path]:
    return sorted(path for path in directory.rglob("*") if path.is_file())


def write_zip(release: Release, directory: Path, file_name: str, prefix: str = "") -> Path:
    path = release.output_directory / file_name
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=release.compression_level) as archive:
        for file in list_files(directory):
            archive.write(file, Path(prefix, file.relative_to(directory)))
    return path


def write_tarball(release: Release, directory: Path, file_name: str, prefix: str) -> Path:
    def reset_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "root", "root"
        return member

    path = release.output_directory / file_name
    with tarfile.open(path, "w:gz", compresslevel=release.compression_level) as archive:
        archive.add(directory, prefix, filter=reset_owner)
    return path


def get_host_target() -> str:
    return run_command("rustc", "--print", "host-tuple").strip()


def read_cargo_metadata() -> Json:
    options = ["--locked", "--format-version=1", "--filter-platform", get_host_target()]
    return json.loads(run_command("cargo", "metadata", *options))


def get_version(metadata: Json) -> str:
    return next(package["version"] for package in metadata["packages"] if package["name"] == "canvasd")


def list_linked_packages(metadata: Json) -> Iterator[tuple[str, str, Path]]:
    """Yields the name, licence and directory of every crate and npm package that is part of the executables."""
    tree = run_command("cargo", "tree", "--locked", "--workspace", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked:
            yield f"{crate['name']} {crate['version']}", crate["license"], Path(crate["manifest_path"]).parent

    if not (ROOT / "ui/node_modules").exists():
        run_command("npm", "ci", "--prefix", "ui")
    for directory, package in read_json(ROOT / "ui/package-lock.json")["packages"].items():
        if directory and not package.get("dev") and (ROOT / "ui" / directory).exists():
            name = directory.rpartition("node_modules/")[2]
            yield f"{name} {package['version']}", package.get("license"), ROOT / "ui" / directory


# The licences of what crates bundle in subdirectories: the KaTeX fonts and Oniguruma.
BUNDLED_LICENSE_PATHS = ("fonts/FONT_NOTICE.txt", "fonts/OFL.txt", "oniguruma/COPYING")


def read_syntax_licenses(two_face_directory: Path) -> Iterator[tuple[str, str]]:
    """Yields the path and text of each syntax definition's licence, which two-face stores as compressed bincode."""
    data = zlib.decompress((two_face_directory / "generated/acknowledgements_full.bin").read_bytes())
    (license_count,), offset = struct.unpack_from("<Q", data), 8
    for _ in range(license_count):
        # A record is a 4-byte licence type, then the text and the path, each with an 8-byte length.
        offset += 4
        strings = []
        for _ in range(2):
            (length,) = struct.unpack_from("<Q", data, offset)
            strings.append(data[offset + 8 : offset + 8 + length].decode())
            offset += 8 + length
        yield strings[1], strings[0]


def format_third_party_licenses(metadata: Json) -> str:
    """Returns each distinct licence text once, under the names of the packages that use it."""
    font_license = (ROOT / "daemon/crates/draw/fonts/OFL.txt").read_text(encoding="utf-8")
    names_by_text = {font_license: ["The embedded fonts (OFL-1.1)"]}
    prefixes = ("licen", "copying", "notice", "unlicense")
    for name, license_id, directory in list_linked_packages(metadata):
        files = [file for file in directory.iterdir() if file.is_file() and file.name.lower().startswith(prefixes)]
        files += [directory / path for path in BUNDLED_LICENSE_PATHS if (directory / path).is_file()]
        texts = [file.read_text(encoding="utf-8", errors="replace") for file in sorted(files)]
        if name.startswith("two-face "):
            for path, text in read_syntax_licenses(directory):
                names_by_text.setdefault(text.strip(), []).append(f"The syntax definition with the licence file {path}")
        for text in texts or ["These packages name their licence, but do not include its text."]:
            names_by_text.setdefault(text.strip(), []).append(f"{name} ({license_id})")
    return "".join(f"{'=' * 80}\n" + "\n".join(names) + f"\n\n{text}\n\n" for text, names in names_by_text.items())


def compile_executables(profile: str, target: str, is_portable: bool) -> Path:
    """Returns the directory of the executables, relative to cargo's target directory."""
    options = ["--locked", "--workspace", "--profile", profile]
    profile_directory = "debug" if profile == "dev" else profile
    if is_portable and sys.platform == "linux":
        # Not musl: a static executable cannot load fontconfig.
        run_command("cargo-zigbuild", "build", *options, "--target", f"{target}.{GLIBC_VERSION}")
        return Path(target, profile_directory)
    if is_portable and sys.platform == "win32":
        run_command("cargo", "build", *options, "--target", target, RUSTFLAGS="-C target-feature=+crt-static")
        return Path(target, profile_directory)
    run_command("cargo", "build", *options)
    return Path(profile_directory)


def build_archive(release: Release) -> Path:
    """The archive has the layout of a prefix, so extracting it into ~/.local or /usr/local installs it."""
    prefix = release.staging_directory / "archive"
    documentation = prefix / "share/doc/canvasd"
    copy_files([release.daemon, release.shim], prefix / "bin")
    copy_files([*release.license_files, ROOT / "README.md", ROOT / "CHANGELOG.md"], documentation)
    shutil.copytree(ROOT / "docs", documentation / "docs")
    shutil.copytree(ROOT / "config", documentation / "config", ignore=shutil.ignore_patterns("src", "Cargo.toml"))
    shutil.copytree(PACKAGING / "plugin/skills", prefix / "share/canvasd/skills")
    for shell, path in COMPLETIONS.items():
        write_text(prefix / path, run_command(str(release.daemon), "completions", shell))
    write_text(prefix / "share/man/man1/canvasd.1", run_command(str(release.daemon), "manual"))
    if sys.platform == "win32":
        return write_zip(release, prefix, f"{release.name}.zip", release.name)
    return write_tarball(release, prefix, f"{release.name}.tar.gz", release.name)


def build_bundle(release: Release) -> Path:
    """The bundle contains only canvasd, which also acts as the shim."""
    directory = release.staging_directory / "bundle"
    manifest = read_json(PACKAGING / "manifest.json")
    manifest.update(version=release.version, compatibility={"platforms": [sys.platform]})
    server = manifest["server"]
    if sys.platform == "win32":
        server["entry_point"] += EXE_SUFFIX
        server["mcp_config"]["command"] += EXE_SUFFIX
    else:
        # Claude Desktop can extract a bundle without its execute permissions.
        config = server["mcp_config"]
        script = '[ -x "$0" ] || chmod +x "$0"; exec "$0" "$@"'
        config.update(command="/bin/sh", args=["-c", script, config["command"], *config["args"]])
    write_json(directory / "manifest.json", manifest)
    copy_files([release.daemon, *release.license_files], directory)
    return write_zip(release, directory, f"{release.name}.mcpb")


def build_npm_launcher(release: Release) -> Path:
    """npm installs the one optional dependency whose `os` and `cpu` match, so no install script is needed."""
    directory = release.staging_directory / "npm-launcher"
    dependencies = {f"canvasd-{system}-{cpu}": release.version for system, cpu, _ in PLATFORMS.values()}
    package = read_json(PACKAGING / "npm/package.json")
    write_json(directory / "package.json", package | {"version": release.version, "optionalDependencies": dependencies})
    copy_files([PACKAGING / "npm/launcher.js", ROOT / "README.md", ROOT / "LICENSE"], directory)
    return write_tarball(release, directory, f"canvasd-{release.version}.tgz", "package")


def build_npm_platform_package(release: Release) -> Path:
    directory = release.staging_directory / "npm-platform"
    system, cpu, _ = PLATFORMS[release.target]
    package = {
        "name": f"canvasd-{system}-{cpu}",
        "version": release.version,
        "description": f"The canvasd executables for {release.target}",
        "license": "MIT",
        "os": [system],
        "cpu": [cpu],
        "preferUnplugged": True,
    }
    write_json(directory / "package.json", package | ({"libc": ["glibc"]} if system == "linux" else {}))
    copy_files([release.daemon, release.shim], directory / "bin")
    copy_files(release.license_files, directory)
    return write_tarball(release, directory, f"{package['name']}-{release.version}.tgz", "package")


def build_wheel(release: Release) -> Path:
    """Installers put the files of `.data/scripts` on PATH, so the wheel contains no Python code."""
    directory = release.staging_directory / "wheel"
    platform_tag = PLATFORMS[release.target][2]
    if release.is_portable:
        platform_tag = platform_tag.replace("linux", f"manylinux_{GLIBC_VERSION.replace('.', '_')}")
    # Python spells the pre-release 1.0.0-rc.1 as 1.0.0rc1.
    base_version, _, pre_release = release.version.partition("-")
    version = base_version + pre_release.replace(".", "")
    tag, dist_info = f"py3-none-{platform_tag}", directory / f"canvasd-{version}.dist-info"

    copy_files([release.daemon, release.shim], directory / f"canvasd-{version}.data/scripts")
    copy_files(release.license_files, dist_info / "licenses")
    headers = [
        "Metadata-Version: 2.4",
        "Name: canvasd",
        f"Version: {version}",
        f"Summary: {read_json(PACKAGING / 'npm/package.json')['description']}",
        "License-Expression: MIT",
        *(f"License-File: {file.name}" for file in release.license_files),
        "Description-Content-Type: text/markdown",
    ]
    write_text(dist_info / "METADATA", "\n".join(headers) + "\n\n" + (ROOT / "README.md").read_text(encoding="utf-8"))
    write_text(dist_info / "WHEEL", f"Wheel-Version: 1.0\nGenerator: release.py\nRoot-Is-Purelib: false\nTag: {tag}\n")
    records = []
    for file in list_files(directory):
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).rstrip(b"=").decode()
        records.append(f"{file.relative_to(directory).as_posix()},sha256={digest},{file.stat().st_size}\n")
    write_text(dist_info / "RECORD", "".join(records) + f"{dist_info.name}/RECORD,,\n")
    return write_zip(release, directory, f"canvasd-{version}-{tag}.whl")


def build_release(arguments: argparse.Namespace) -> None:
    target, metadata = get_host_target(), read_cargo_metadata()
    binaries = Path(metadata["target_directory"], compile_executables(arguments.profile, target, arguments.portable))
    arguments.into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as staging_directory:
        third_party_licenses = Path(staging_directory, "THIRD-PARTY-LICENSES")
        write_text(third_party_licenses, format_third_party_licenses(metadata))
        release = Release(
            version=get_version(metadata),
            target=target,
            is_portable=arguments.portable,
            daemon=binaries / f"canvasd{EXE_SUFFIX}",
            shim=binaries / f"canvasd-shim{EXE_SUFFIX}",
            license_files=[ROOT / "LICENSE", third_party_licenses],
            compression_level=1 if arguments.profile == "dev" else 9,
            staging_directory=Path(staging_directory),
            output_directory=arguments.into,
        )
        builders = [build_archive, build_bundle]
        if target in PLATFORMS:
            builders += [build_npm_launcher, build_npm_platform_package, build_wheel]
        for build_file in builders:
            print(build_file(release))


def build_registry_entry(arguments: argparse.Namespace) -> None:
    version, url = get_version(read_cargo_metadata()), f"https://github.com/{arguments.repository}"
    bundles = sorted(arguments.into.glob(f"canvasd-{version}-*.mcpb"))
    if not bundles:
        sys.exit(f"There is no bundle of version {version} in {arguments.into}; build one first.")
    server = read_json(PACKAGING / "server.json")
    server.update(name=server["name"].replace("OWNER", arguments.repository.partition("/")[0]), version=version)
    server["repository"]["url"] = url
    server["packages"] = [
        {
            "registryType": "mcpb",
            "identifier": f"{url}/releases/download/v{version}/{bundle.name}",
            "fileSha256": hashlib.sha256(bundle.read_bytes()).hexdigest(),
            "transport": {"type": "stdio"},
        }
        for bundle in bundles
    ]
    write_json(arguments.into / "server.json", server)
    print(arguments.into / "server.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--into", type=Path, default=ROOT / "dist", help="the output directory")
    commands = parser.add_subparsers(required=True)
    build_parser = commands.add_parser("build")
    build_parser.add_argument("--profile", default="release", help="the cargo profile")
    build_parser.add_argument(
        "--portable",
        action="store_true",
        help=f"link against glibc {GLIBC_VERSION} on Linux (needs cargo-zigbuild), and the static C runtime on Windows",
    )
    build_parser.set_defaults(run=build_release)
    registry_parser = commands.add_parser("registry")
    registry_parser.add_argument("repository", metavar="OWNER/REPO")
    registry_parser.set_defaults(run=build_registry_entry)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
