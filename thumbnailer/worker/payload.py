from pgboss_consumer import Claim

from ..identifiers import is_identifier


def document_id(claim: Claim) -> str | None:
    """The job's document, or None if the payload names none."""
    id = claim.data.get("documentId")
    if type(id) is int:  # from an application whose ids are numbers
        id = str(id)
    return id if is_identifier(id) else None
