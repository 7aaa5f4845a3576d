"""---
title: API reference
description: Every name that you can import from `memnet_nb`.
---"""

from memnet_nb.dev.reference import reference

print(reference())
