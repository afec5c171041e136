package sequence

import _ "github.com/eddy/eddy/internal/testkit" // seeds the property tests
