"""Small JSON values of every kind, to put where something else belongs."""

from hypothesis import strategies as st

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(-1, 5) | st.floats() | st.text("a: "),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text("a"), inner, max_size=2),
    max_leaves=6,
)
