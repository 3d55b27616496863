"""Which claims are judged, and which of them count as registered."""

from collections.abc import Callable, Sequence

from selfother_stats.core.claim import Claim, Finding
from selfother_stats.registration.status import Registration


def findings(current: Sequence[Claim], registration: Registration, judge: Callable[[Claim], Finding]) -> list[Finding]:
    """Every registered claim is reported, as it was worded then, whatever the file says now. The others follow."""
    standing = {"registered": registration.is_kept_to}
    found = [judge(claim).model_copy(update=standing) for claim in registration.claims]
    for claim in current:
        if any((claim.name, claim.rule) == (each.name, each.rule) for each in found):
            continue
        if any(claim.name == each.name for each in found):
            claim = claim.model_copy(update={"name": f"{claim.name} (changed)"})
        found.append(judge(claim))
    return found
