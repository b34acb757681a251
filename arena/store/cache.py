"""Work that names an image stays in the one that it began in, wherever the name is moved to later."""

from arena.errors import InfrastructureError
from arena.ids import identify
from arena.sandbox.backends.images import Image
from arena.store.database import Store, insert_new
from arena.store.tables import PreparationRow


def pin_image(store: Store, subject: str, image: Image) -> None:
    """For the task or objective with that id. Raises InfrastructureError.

    The image's id is no part of the subject's, because the machine that plans a run need not have the image,
    and results must outlive an image that is deleted to make room.
    """
    if "@" in image.name:  # a digest can't move
        return
    id, here = identify("image", subject, image.name), image.id.removeprefix("sha256:")
    with store.session() as session:
        insert_new(session, [PreparationRow(id=id, data={"image": here})])
    with store.session() as session:
        first = session.get_one(PreparationRow, id).data["image"]
    if first != here:
        raise InfrastructureError(
            f"{image.name} is now the image {here[:12]}, and this work began in {first[:12]}. "
            "Move the name back to go on. To start afresh, give the new image a name of its own."
        )
