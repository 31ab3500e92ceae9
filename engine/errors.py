"""The one error family. A message names the file, what is wrong, and what to do."""


class EyeDxError(Exception):
    """A problem that the user can understand and act on. Its text is shown as it is."""


class UnreadableImage(EyeDxError):
    """A file that holds no image that EyeDx can read."""


class ModelError(EyeDxError):
    """A model or backbone that is missing, damaged or unsuited to the request."""


class DataError(EyeDxError):
    """Labelled data that cannot be opened, or cannot support what was asked of it."""


class TrainingError(EyeDxError):
    """Training that cannot start or go on."""


class StorageError(EyeDxError):
    """A file or database that cannot be written."""
