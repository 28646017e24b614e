"""The layout in Redis. A change that older code cannot read needs a new FORMAT and a migration."""

FORMAT_VERSION = 2

FORMAT = "watchlist:format"
ENCODER = "watchlist:encoder"  # Fingerprint of the encoder that made the stored vectors.

VERSION = "watchlist:version"  # Counts changes to the list or the profile.
CHANGES = "watchlist:changes"  # Stream of recently changed entry ids, for daemons to follow.
ENTRIES = "watchlist:entries"  # Hash: entry id -> JSON.
MODELS = "watchlist:models"  # Hash: entry id -> space id, then κ, λ and template as float32.
NAMES = "watchlist:names"  # Sorted set of folded name, NUL, entry id.
IGNORED = "watchlist:ignored"  # Set of the entry ids that never alarm.
EXPIRY = "watchlist:expiry"  # Sorted set: entry id by expiry time.

PROFILES = "watchlist:profiles"  # List of activated profiles, the active one first.

ALARMS = "watchlist:alarms"  # Stream: `alarm` -> JSON. It names entries by id.
ALARM_INDEX = "watchlist:alarm-index"  # Hash: alarm id -> stream id.
PENDING = "watchlist:pending"  # Sorted set: unreviewed alarm id by time.
REVIEWS = "watchlist:reviews"  # Hash: alarm id -> JSON.
FACE_EXPIRY = "watchlist:face-expiry"  # Sorted set: entry id/alarm id by the face's last moment.
DEAD_LETTERS = "watchlist:dead-letters"  # Hash: entry id/alarm id/receiver -> the last error.

AUDIT = "watchlist:audit"  # List of JSON records.
AUDIT_HEAD = "watchlist:audit-head"  # The last record's number and hash.
LOST = "watchlist:lost"  # What was found missing, until a restore or `accept-loss`.
RECOVERED = "watchlist:recovered"  # When the last restore or `accept-loss` was.

SCRUB = "watchlist:scrub"  # Counts erasures that the server's files may still hold.
SNAPSHOTS = "watchlist:snapshots"  # Set once the server is known to have a snapshot file.
FORMER_REFS = "watchlist:former-refs"  # Hash: erased entry's id -> salted digest of its ref.
CLOCKS = "watchlist:clocks"  # Hash: a machine's boot id -> JSON reading of its clock.
RULES = "watchlist:rules"  # Hash: `reviewers` or a retention setting -> its value.

USERS = "watchlist:users"  # Hash: login name -> JSON.
TOKENS = "watchlist:tokens"  # Hash: API token's name -> JSON.
PAGE_SECRET = "watchlist:page-secret"  # Signs the review page's cookies.
DAEMONS = "watchlist:daemons"  # Hash: daemon id -> JSON status.


def photos(entry: str) -> str:
    """Hash: photo id -> JPEG crop."""
    return f"watchlist:photos:{entry}"


def vectors(entry: str) -> str:
    """Hash: photo id -> what it adds to the template, as float32."""
    return f"watchlist:vectors:{entry}"


def faces(entry: str) -> str:
    """Hash: alarm id -> JPEG of the face that matched."""
    return f"watchlist:faces:{entry}"


def session(digest: str) -> str:
    """A signed-in browser, under the hash of its token."""
    return f"watchlist:session:{digest}"


def attempts(digest: str) -> str:
    """Counts recent sign-in attempts."""
    return f"watchlist:attempts:{digest}"
