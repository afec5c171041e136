package views_test

import _ "github.com/eddy/eddy/internal/testkit" // seeds the property tests
