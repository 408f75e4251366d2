"""Small build folders, named `public`."""

import json


def links(*hrefs):
    return "".join(f'<a href="{href}">link</a>\n' for href in hrefs)


def write(cli, files):
    (cli.folder / "public").mkdir(exist_ok=True)
    for name, text in files.items():
        (path := cli.folder / "public" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def audit_rows(cli, *args, status=4):
    """With the site's own origin left out."""
    done = cli("audit", "public", *args, "-O", "-", status=status)
    return [json.loads(line) for line in done.stdout.replace("http://public.invalid", "").splitlines()]
