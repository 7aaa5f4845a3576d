from .core.memory import Hop as Hop
from .core.memory import MemoryModule as MemoryModule
from .core.memory import reduce_dot as reduce_dot
from .data.datasets import load_babi as load_babi
from .data.datasets import load_data as load_data
from .data.datasets import load_dialog as load_dialog
from .data.dialogs import make_dialogs as make_dialogs
from .data.examples import Dataset as Dataset
from .data.examples import Example as Example
from .data.facts import read_facts as read_facts
from .data.readers import read_examples as read_examples
from .data.registers import make_family as make_family
from .data.registers import make_league as make_league
from .data.worlds import make_stories as make_stories
from .data.writers import write_examples as write_examples
from .loading import load as load
from .model.conversation import Conversation as Conversation
from .model.memory import Memory as Memory
from .model.model import Model as Model
from .model.report import Report as Report
from .text.faq_bot import Faq as Faq
from .training.sweeps import sweep as sweep
from .training.train import train as train
from .views.trace import Trace as Trace
from .widgets.chat import Chat as Chat
from .widgets.inspector import Inspector as Inspector

__version__: str
