This file is never imported, so it need not compile.
