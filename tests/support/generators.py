"""Sources for MkDocs Material, Sphinx and Hugo, with planted faults, and the commands that build them.

A line that writes a fault ends in «href», a pattern for the whole href that comes of it. That mark is not written.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

_MARK = re.compile(" *«(.*?)»")
_FILLER = "The oven is heated early, and the loaves rest under a cloth until the crust sings."

MKDOCS = {
    "mkdocs.yml": """
site_name: Bakery
site_url: https://example.test/bakery/
theme: {name: material, custom_dir: overrides, font: false}
extra_css:
  - styles/extra.css
  - styles/lost.css «.*styles/lost.css»
markdown_extensions: [admonition, attr_list, md_in_html, pymdownx.superfences, pymdownx.snippets, footnotes]
nav:
  - Home: index.md
  - Guide: [guide/index.md, guide/rye.md, guide/wheat.md]
  - Old: [v1/rye.md]
  - Pricing: pricing.md «.*pricing.md»
""",
    "overrides/main.html": """
{% extends "base.html" %}
{% block announce %}
  {# <a href="{{ base_url }}/jobs/">We are hiring</a> #}
  <a href="{{ base_url }}/jobs/">We are hiring</a> «.*/jobs/»
{% endblock %}
{% block scripts %}{{ super() }}
  <script src="{{ 'scripts/counter.js' | url }}"></script> «.*scripts/counter.js»
{% endblock %}
""",
    "docs/index.md": """
# Welcome

We bake every morning, and this handbook says how. Start with [the guide](guide/index.md).
New bakers read [the safety rules](safety.md) before their first shift. «safety.md»
The [rye recipe](guide/rye.md#proving) is the one that people ask for most. «guide/rye/#proving»

```markdown
Write a link as [the safety rules](safety.md).
```

![Our shop front](images/Shop.png) «images/Shop.png»

See [opening hours][hours], or jump to [the end](#the-end). «#the-end»

[hours]: /bakery/hours/ «/bakery/hours/»
""",
    "docs/guide/index.md": f"""
# Guide

{_FILLER} Apprentices are shown [the safety rules](../safety.md) on the first day. «../safety.md»

!!! note
    Flour comes from [the mill](../suppliers/mill.md). «../suppliers/mill.md»

| Loaf | Recipe |
|---|---|
| Spelt | [spelt](spelt.md) «spelt.md» |
| Rye | [rye](rye.md) |

Back to [the top of the front page](../index.md#nowhere). «.*#nowhere»

--8<-- "parts/allergens.md"
""",
    "docs/guide/rye.md": f"""
# Rye

{_FILLER} Rye needs a sour starter, fed twice a day. See [here](starter.md). «starter.md»

## Proofing

Two hours in a warm room will do, as is said [here](starter.md). «starter.md»

<a href="../../calculator/">Work out the water</a> «../../calculator/»
""",
    "docs/guide/wheat.md": """
# Wheat

Knead the dough until it is smooth, and then read about [folding it in
the tub](folding.md). «folding.md»
Run `mix
slowly` and read [the timings](times.md), then `bake`. «times.md»
The old "times.md" was removed.
Compare [rye](rye.md#proofing) with [its crust](rye.md#crust).[^1] «../rye/#crust»

[^1]: From [the old ledger](ledger.pdf). «ledger.pdf»

It is all in [the old ledger](ledger.pdf). «ledger.pdf»
""",
    "docs/v1/rye.md": f"""
# Rye

{_FILLER} Rye needs a sour starter, fed twice a day. See [here](starter.md). «starter.md»
""",
    "parts/allergens.md": "Every loaf may hold traces of nuts: see [allergens](/bakery/nuts/). «/bakery/nuts/»",
    "docs/styles/extra.css": "body { margin: 0 }\n.hero { background: url(../images/hero.jpg) } «../images/hero.jpg»",
    "docs/images/shop.png": "x",
}

SPHINX = {
    "conf.py": """
project = "Bakery"
templates_path = ["_templates"]
html_static_path = ["_static"]
exclude_patterns = ["public", "_parts", "drafts"]
html_css_files = ["print.css"] «.*print.css.*»
html_theme_options = {"extra_nav_links": {"Forum": "/forum/"}} «/forum/»
""",
    "_static/keep.txt": "",
    "_templates/layout.html": """
{% extends "!layout.html" %}
{% block footer %}
<footer><a href="{{ pathto('imprint') }}">Imprint</a> «.*imprint.html»
<a href="/privacy.html">Privacy</a></footer> «/privacy.html»
{% endblock %}
""",
    "index.rst": """
Bakery
======

We bake every morning, and this handbook says how. Read `the rules <rules.html>`_ first. «rules.html»
The `price list`_ changes with the seasons, and so does `the crust <ovens.html#crust>`_. «ovens.html#crust»

.. _price list: prices.pdf «prices.pdf»

.. image:: pictures/front.png «.*front.png»
   :alt: The shop front

A link is written like this::

   `the rules <rules.html>`_

.. toctree::

   ovens
   recipes/rye
   recipes/wheat
""",
    "drafts/index.rst": "We bake every morning, and this handbook says how. Read `the rules <rules.html>`_ first.",
    "ovens.rst": f"""
Ovens
=====

{_FILLER}
Clean them as `the rules <rules.html>`_ say, once a week at least. «rules.html»

.. This was `the manual <manual.html>`_ before.

Keep `the manual <manual.html>`__ beside the door. «manual.html»

.. raw:: html

   <iframe src="viewer/oven.html"></iframe> «viewer/oven.html»

.. figure:: pictures/deck.jpg «.*deck.jpg»

   A deck oven, with its steam pipe at the back.

.. include:: _parts/warning.rst
""",
    "_parts/warning.rst": "Never open the door while steam is let in: see `burns <first-aid.html>`_. «first-aid.html»",
    "recipes/rye.rst": """
Rye
===

Rye needs a sour starter, fed twice a day. Read about `feeding the
starter <starter.html>`_ before you begin. «starter.html»

- Bake it in `the deck oven <../Ovens.html>`_. «../Ovens.html»
- Let it `cool <#cooling>`_ for a day. «#cooling»
""",
    "recipes/wheat.rst": """
Wheat
=====

Knead the dough until it is smooth, as `this <kneading.html>`__ shows. «kneading.html»

Then shape it, as `this <shaping.html>`__ shows, and see :doc:`rye`. «shaping.html»
""",
}

HUGO = {
    "hugo.toml": """
baseURL = "https://example.test/"
title = "Bakery"
disableKinds = ["taxonomy", "term"]
[[menus.main]]
name = "Posts"
url = "/posts/"
[[menus.main]]
name = "Shop"
url = "/shop/" «/shop/»
[markup.goldmark.renderer]
unsafe = true
""",
    "layouts/baseof.html": """
<!doctype html><html><head><title>{{ .Title }}</title>
<link rel="stylesheet" href="{{ "css/theme.css" | relURL }}"> «/css/theme.css»
</head><body>
<nav>{{ range site.Menus.main }}<a href="{{ .URL }}">{{ .Name }}</a>{{ end }}</nav>
<main>{{ block "main" . }}{{ end }}</main>
{{ partial "footer.html" . }}
</body></html>
""",
    "layouts/_partials/footer.html": """
<footer>
  <a href="/contact/">Write to us</a> «/contact/»
  <a href="{{ .RelPermalink }}print.html">Print this page</a> «.*print.html»
</footer>
""",
    "layouts/single.html": """
{{ define "main" }}<h1>{{ .Title }}</h1>{{ .Content }}
{{ range .Params.tags }}<a href="/tags/{{ . }}/">{{ . }}</a>{{ end }} «/tags/.*»
{{ end }}
""",
    "layouts/list.html": """
{{ define "main" }}<h1>{{ .Title }}</h1>{{ .Content }}
{{ range .Pages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ .Summary }}{{ end }}{{ end }}
""",
    "layouts/_shortcodes/order.html": '<a class="button" href="/order/{{ .Get 0 }}">Order now</a> «/order/.*»',
    "content/_index.md": """
---
title: Bakery
---
We bake every morning. Come and see [our story](/about/), «/about/»
or [write to us by post](/contact/). «/contact/»
""",
    "content/posts/rye.md": f"""
---
title: Rye
slug: a-dark-loaf
tags: [rye, sour]
---
Rye needs a sour starter, which [the miller](/people/miller/) first gave to us years ago. «/people/miller/»
<!--more-->
{_FILLER} See [wheat]({{{{< relref "wheat.md#folding" >}}}}). «/posts/wheat/#folding»

{{{{< figure src="/img/rye.jpg" alt="A rye loaf" >}}}} «/img/rye.jpg»

{{{{< order rye >}}}}
""",
    "content/posts/wheat/index.md": """
---
title: Wheat
tags: [wheat]
---
Knead the dough until it is smooth and springs back.
<!--more-->
{{< order wheat >}}

![The crumb](crumb.png) «crumb.png»

Unlike [rye]({{< relref "rye.md#rest" >}}), it can be cut while warm. «/posts/a-dark-loaf/#rest»
Ask [the miller](/people/miller/) for strong flour. «/people/miller/»
""",
    "static/_redirects": "/bread /posts/ 301\n/cake /cakes/ 301 «/cakes/»",
    "static/legacy.html": '<p>This page is kept for old bookmarks.\n<a href="/gone/">Go on</a> «/gone/»',
}
_COMMANDS = {
    "mkdocs": (MKDOCS, ["mkdocs", "build", "-q", "-d", "public"]),
    "sphinx": (SPHINX, ["sphinx", "-Q", "-d", ".doctrees", ".", "public"]),
    "hugo": (HUGO, ["hugo", "--quiet"]),
}


def build(name, folder: Path):
    """Return each planted fault's href pattern by its place."""
    pytest.importorskip(name, reason="install the test extra")
    sources, command = _COMMANDS[name]
    planted = {}
    for path, text in sources.items():
        text = text.lstrip("\n")
        for number, line in enumerate(text.splitlines(), 1):
            if mark := _MARK.search(line):
                planted[f"{path}:{number}"] = mark[1]
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(_MARK.sub("", text) + "\n")
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True)
    return planted
