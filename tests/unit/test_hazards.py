import pytest

from webcrawl.urls.hazards import hazard


@pytest.mark.parametrize(
    ("target", "text", "is_hazard"),
    [
        ("/accounts/logout/", "", True),
        ("/index.php?title=Special:UserLogout", "", True),
        ("/users/sign_out", "", True),
        ("/post?action=deleteItem&id=4", "", True),
        ("/bye", "Log out", True),
        ("/blog/outdoors", "", False),
        ("/item/4/del", "", True),
        ("/es/historia-del-arte", "", False),
        ("/models/delta", "", False),
        ("/news/4", "Council votes to remove the old bridge", False),
    ],
)
def test_links_that_log_out_or_delete_are_known(target, text, is_hazard):
    assert bool(hazard(f"https://delete.example{target}", text)) == is_hazard
