package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/eddy/eddy/device"
)

type devicesCommand struct{}

func (devicesCommand) Run(to console) error {
	table := tabwriter.NewWriter(to.out, 0, 0, 2, ' ', 0)
	for _, found := range device.Survey() {
		if found.Err != nil {
			found.Description = fmt.Sprint("not available: ", found.Err)
		}
		if _, err := fmt.Fprintf(table, "%s\t%s\n", found.Name, found.Description); err != nil {
			return err
		}
	}
	return table.Flush()
}
