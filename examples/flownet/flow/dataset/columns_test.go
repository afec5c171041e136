package dataset

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTablesWithOtherColumns(t *testing.T) {
	in := folderWith(t, "a.tif", "b.tif", "c.flo", "c.png", "my a.tif")
	const withFlo, withPNG = "a.tif: a.tif, b.tif, c.flo", "a.tif: a.tif, b.tif, c.png"
	for text, want := range map[string]string{
		",frame1,frame2,flow\n0,a.tif,b.tif,c.flo":                          withFlo,
		"\tframe1\tframe2\tflow\n0\ta.tif\tb.tif\tc.flo":                    withFlo,
		"0,a.tif,b.tif,c.flo":                                               withFlo,
		"   flow  frame2  frame1\n0  c.flo  b.tif  a.tif":                   withFlo,
		`"second","first","gt"` + "\n" + `"1","b.tif","a.tif","c.png"`:      withPNG,
		"a.tif b.tif c.flo 7":                                               withFlo,
		"a.tif b.tif c.flo mask.png":                                        withFlo,
		"c.flo a.tif b.tif":                                                 withFlo,
		"scene,img1,note,img2,flow\nalley,a.tif,\"hard, dark\",b.tif,c.flo": withFlo,
		"id;frame1;frame2;flow;weight\n1;a.tif;b.tif;c.flo;0,5":             withFlo,
		"note,frame2,frame1,flow\n\"two\nlines\",b.tif,a.tif,c.flo":         withFlo,
		"frame2,frame1,flow,note,id\nb.tif,a.tif,c.flo":                     withFlo,
		"# new training data\na.tif b.tif c.flo":                            withFlo,
		"# Flow from frame to frame\na.tif b.tif c.png":                     withPNG,
		"# flow from images of a frame\na.tif b.tif c.flo":                  withFlo,
		"# Flow from frame\na.tif b.tif c.flo":                              withFlo,
		"FRAME2,FRAME1,FLOW\nb.tif,a.tif,c.flo":                             withFlo,
		"flow,frame1,frame2\nc.png,a.tif,b.tif":                             withPNG,
		"Frame 2,Flow,Frame 1\nb.tif,c.png,a.tif":                           withPNG,
		"frame-2,frame-1,flow\nb.tif,a.tif,c.png":                           withPNG,
		"nextImage,currentImage,target\nb.tif,a.tif,c.png":                  withPNG,
		"target,source,flow\nb.tif,a.tif,c.png":                             withPNG,
		"t,t-1,flow\nb.tif,a.tif,c.flo":                                     withFlo,
		"# im1, im0, truth\nb.tif, a.tif, c.png":                            withPNG,
		"My pairs,,\nafter,before,flow\n,,\nb.tif,a.tif,c.png":              withPNG,
		"mask,frame2,frame1,flow_occ\nm.png,b.tif,a.tif,c.png":              withPNG,
		"img1,img2,flow_bwd,flow_fwd\na.tif,b.tif,d.flo,c.flo":              withFlo,
		"note\tframe2\tframe1\tflow\n\tb.tif\ta.tif\tc.flo":                 withFlo,
		"frame1,frame2,flow,mask\na.tif,b.tif,c.png,":                       withPNG,
		" frame1 frame2 flow\n0 \"my a.tif\" b.tif c.flo":                   "my a.tif: my a.tif, b.tif, c.flo",
	} {
		t.Run(text, func(t *testing.T) {
			require.NoError(t, os.WriteFile(in("pairs.csv"), []byte(text), 0o644))
			requireFinds(t, in, []string{"pairs.csv"}, want)
		})
	}
}

func TestAMissingFileIsNotTakenForAnother(t *testing.T) {
	for text, missing := range map[string]string{
		"a.png b.png c.flo\nclip a.png b.png c.flo": "clip a.png",
		",frame1,frame2,flow\n0,d.png,b.png,c.flo":  "d.png",
	} {
		in := folderWith(t, "a.png", "b.png", "c.flo", "pairs.txt="+text)
		_, err := Find(in("pairs.txt"))
		require.ErrorContains(t, err, in(missing))
	}
}
