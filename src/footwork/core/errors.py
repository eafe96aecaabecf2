"""Errors that a user can act on. Each message is one line: the cause, then the remedy."""


class FootworkError(Exception):
    """The root of every error that Footwork raises on purpose."""


class SettingsError(FootworkError):
    """A setting, option or prompt template cannot be used."""


class ConsentError(SettingsError):
    """What was asked for has a risk that the user has yet to accept."""


class WorkspaceError(FootworkError):
    """The workspace is missing, busy, from a newer release, or lacks an earlier stage's work."""


class SiteError(FootworkError):
    """The site cannot be reached, read or learnt from."""


class BlockedError(FootworkError):
    """The guard refused a request."""


class BrowserError(FootworkError):
    """Chromium cannot be found or started."""


class LoginError(FootworkError):
    """A login failed, or expired and cannot be renewed."""


class IsolationError(FootworkError):
    """A copy of the site did not start, or a reset did not put it back."""


class ModelError(FootworkError):
    """A model cannot be found, loaded or trained."""


class TaskFileError(FootworkError):
    """A file of tasks cannot be read."""


class ActionError(FootworkError):
    """An action in the browser could not be taken. The message is feedback for the agent."""


class OutageError(FootworkError):
    """Infrastructure failed during an episode. It is retried, and never becomes a label."""


class LostWorkerError(OutageError):
    """A process on a cluster's node died, or its node did."""


class ContextOverflowError(FootworkError):
    """An episode outgrew the policy's context, which counts against the policy."""
