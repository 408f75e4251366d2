"""The JavaScript that is run in a page."""

WATCH = """
window.webcrawlChanged = 0;
new MutationObserver(() => { window.webcrawlChanged++; }).observe(document, {childList: true, subtree: true});
// A request does not show the fragment of the address that a script goes to.
window.navigation?.addEventListener('navigate', ({destination}) => {
    if (!destination.sameDocument) window.webcrawlGoesTo ??= destination.url;
});
"""

GOES_TO = "window.webcrawlGoesTo ?? ''"

CHANGES = "document.readyState === 'complete' ? window.webcrawlChanged : -performance.now()"

# A clock changes the page without adding to it, and a list that reuses its rows grows only in height.
SIZE = "[document.querySelectorAll('*').length, document.documentElement.scrollHeight]"

# Scrolls the window and each pane to its end, and says whether any could be scrolled.
SCROLL = """async () => {
    const isPane = e => e.clientHeight && e.scrollHeight > e.clientHeight + 1
        && /auto|scroll/.test(getComputedStyle(e).overflowY);
    const panes = [...document.querySelectorAll('body, body *')].filter(isPane).slice(0, 20);
    const moves = await Promise.all([document.scrollingElement, ...panes].filter(Boolean).map(async pane => {
        const end = pane.scrollHeight - pane.clientHeight;
        // The last screens pass one by one: what sets off the loading may lie above a tall footer.
        for (let screens = 4; screens >= 0; screens--) {
            const top = end - screens * pane.clientHeight;
            if (top <= 0) continue;
            pane.scrollTo({top, behavior: 'instant'});
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
        }
        return pane.scrollTop > 0;
    }));
    // Without its pictures a page may fit the window, and yet wait for this.
    if (!moves[0]) document.dispatchEvent(new Event('scroll', {bubbles: true}));
    return moves.includes(true);
}"""

# Unlike page.content(), this takes in open shadow roots.
SERIALIZE = r"""() => {
    const roots = [document];
    for (const root of roots) for (const e of root.querySelectorAll('*')) if (e.shadowRoot) roots.push(e.shadowRoot);
    // The copy is UTF-8 and has the URL that was requested, so links must not depend on either.
    const base = Object.assign(document.createElement('base'), {href: document.baseURI});
    for (const a of document.links) if (/[^\x00-\x7f]/.test(a.getAttribute('href')) && a.search) a.href = a.href;
    // Docsify writes a heading's anchor as #/page?id=heading. In other applications an id selects the page.
    if (window.$docsify) for (const a of document.links) if (a.origin === location.origin) {
        const [, route, heading] = a.hash.match(/^(#\/[^?]*)\?id=([^&]*)$/) || [];
        if (route) a.hash = `${route}#${heading}`;
    }
    const html = document.documentElement;
    const drawn = html.getHTML ? html.getHTML({shadowRoots: roots.slice(1)}) : html.outerHTML;
    return '<!DOCTYPE html>' + base.outerHTML + drawn;
}"""
