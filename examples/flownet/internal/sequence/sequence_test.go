package sequence

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// sequencesOf reads "a b | c d" as two sequences of PNG files. A tilde stands for a space.
func sequencesOf(text string) (sequences [][]string) {
	for sequence := range strings.SplitSeq(text, "|") {
		var files []string
		for stem := range strings.FieldsSeq(sequence) {
			files = append(files, strings.ReplaceAll(stem, "~", " ")+".png")
		}
		sequences = append(sequences, files)
	}
	return sequences
}

func sortShuffled(sequences [][]string) ([][]string, error) {
	files := slices.Concat(sequences...)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	return Sort(files)
}

func TestNamesAreSortedAsAPersonWould(t *testing.T) {
	for _, text := range []string{
		// Counters.
		"frame8_cam0 frame9_cam0 frame10_cam0 frame11_cam0",
		"8_1920x1080 9_1920x1080 10_1920x1080",
		"Frame9 frame10 FRAME11",
		"clip~(9) clip~(10) clip~(11)",
		"clip-9 clip-10 clip-11",
		"render.0999 render.1000 render.1001",
		"cam0 cam1",
		"0 5 10 20",
		"t-2 t-1 t0 t1",
		"x_-10 x_-9 x_-8",
		"8_9f3ac 9_b71d0 10_0c2e4",
		"8_start 9 10 11_end",
		"9_0.30 10_0.33 11_0.37",
		"frame9_exp100 frame10_exp100 frame11_exp200",
		"9_100 10_100 11_200",
		"f8_take2_v3 f9_take2_v3 f10_take2_v3",
		"8_0 9_0 10_0 11_0",
		"8-1 9-1 10-1",
		"8.0 9.0 10.0",
		"8of12 9of12 10of12",
		"1999 2000 2001",
		// Decimals.
		"0.0 0.25 0.5",
		"0 0.5 1 1.5 2 10",
		"0.8 0.9 1.0 1.1",
		"0.0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1.0 1.1",
		"0.0 0.5 1.0 1.5",
		"t=-1.5s t=-0.25s t=0s t=0.125s",
		"video_0.0 video_0.25 video_0.5 video_1.0",
		"z0.25 z0.5 z1.0",
		"cam_1305031102.943233 cam_1305031102.975304 cam_1305031103.011215",
		"clip_0.933 clip_0.967 clip_1.000 clip_1.033",
		"0.98 0.99 1.00 1.01",
		"cam0_t0.5 cam0_t0.75 cam0_t1.0",
		"0,25 0,5 1,0",
		"5e-05 0.0001 0.00015",
		"1305031102.911218 1305031102.943233 1305031102.975304 1305031103.011215 1305031103.043227 1305031103.075319",
		"1403636579763555584 1403636579763555585 1403636579813555456",
		"1305031102_943233 1305031102_975304 1305031103_011215 1305031103_043227",
		"1305031102 1305031103 1305031105",
		// Dates and clock times.
		"12-59-58 12-59-59 13-00-00 13-00-01",
		"9-59-41 9-59-55 10-00-20 10-03-02",
		"12.59.59.900 13.00.00.100 13.00.00.300",
		"12h59m58s 12h59m59s 13h00m00s 13h00m02s",
		"04_58 04_59 05_00 05_01",
		"12:10 12:15 14:20 14:25",
		"09-59 10-00",
		"09-30 09-45 10-00 10-15 10-30",
		"9h45 10h00 10h15",
		"1m58s 1m59s 2m0s 2m1s",
		"00-00-59.900 00-01-00.000 00-01-00.100",
		"00_00_59_900 00_01_00_000 00_01_00_100",
		"00-00-01-23 00-00-01-24 00-00-02-00 00-00-02-01",
		"125958 125959 130000 130001",
		"235958 235959 000000 000001",
		"23-59-58 23-59-59 00-00-00 00-00-01",
		"125959_500 125959_750 130000_000 130000_250",
		"20240130 20240131 20240201",
		"IMG_20231231_235958 IMG_20231231_235959 IMG_20240101_000000 IMG_20240101_000001",
		"2024-01-30 2024-01-31 2024-02-01 2024-02-02",
		"2024-01-31T23-59-59.5Z 2024-01-31T23-59-59.75Z 2024-02-01T00-00-00Z 2024-02-01T00-00-00.25Z",
		"2024-03-01_08-00 2024-03-01_20-00 2024-03-02_08-00 2024-03-02_20-00",
		"Shot~2024-01-01~at~11.59.59~AM Shot~2024-01-01~at~12.00.00~PM Shot~2024-01-01~at~1.00.00~PM",
		"30-12-2023 31-12-2023 01-01-2024 02-01-2024",
		"12-30-2023 12-31-2023 01-01-2024",
		"30Jan2024 31Jan2024 01Feb2024 02Feb2024",
		"Jan~31,~2024 February~1,~2024",
		// Several sequences.
		"frame8_cam0 frame9_cam0 frame10_cam0 | frame8_cam1 frame9_cam1 frame10_cam1",
		"cam0_frame9 cam0_frame10 | cam1_frame9 cam1_frame10",
		"09_cam0 10_cam0 | 09_cam1 10_cam1 | 09_cam2 10_cam2",
		"1_kinect0 2_kinect0 3_kinect0 | 1_kinect1 2_kinect1 3_kinect1",
		"t1_z1 t2_z1 | t1_z2 t2_z2",
		"shot2_1 shot2_2 | shot10_1 shot10_2",
		"shot1_1 shot1_2 | shot2_3 shot2_4",
		"clip1_100 clip1_133 | clip2_5 clip2_38",
		"000000_10 000000_11 | 000001_10 000001_11 | 000002_10 000002_11",
		"001999_10 001999_11 | 002000_10 002000_11",
		"1999_1 1999_2 | 2000_1 2000_2",
		"00001_img1 00001_img2 | 00002_img1 00002_img2 | 00003_img1 00003_img2",
		"01_10 01_11 01_12 | 02_20 02_21",
		"01_01_01 01_01_02 | 01_02_01 01_02_02",
		"1.8 1.9 1.10 1.11",
		"1.0001 1.0002 | 2.0001 2.0002",
		"cam0_1305031102.97 cam0_1305031103.01 | cam1_1305031102.98 cam1_1305031103.02",
		"1305031102.97_0 1305031103.01_0 1305031103.04_0 | 1305031102.97_1 1305031103.01_1 1305031103.04_1",
		"20240101_120000_0001 20240101_120000_0002 | 20240101_130000_0001 20240101_130000_0002",
		"cam0_12-59-59 cam0_13-00-00 | cam1_12-59-59 cam1_13-00-00",
		"cam_0_12_59_59 cam_0_13_00_00 | cam_1_12_59_59 cam_1_13_00_00",
		"0_12-59-59 0_13-00-00 | 1_12-59-59 1_13-00-00",
		"shot1.005 shot1.010 | shot2.005 shot2.010",
		"0.5_cam0 0.75_cam0 1.0_cam0 | 0.5_cam1 0.75_cam1 1.0_cam1",
		"12-59-59_cam0 13-00-00_cam0 | 12-59-59_cam1 13-00-00_cam1",
		"1_left 2_left | 1_right 2_right",
	} {
		want := sequencesOf(text)
		got, err := sortShuffled(want)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got)
		}
	}
}

func TestAnUnclearOrderIsAnError(t *testing.T) {
	for text, message := range map[string]string{
		"Frame08_cam0 Frame09_cam0 Frame11_cam0": "Frame10_cam0.png is missing",
		"000001 000002 000004":                   "000003.png is missing",
		"f1 f2 f3 logo":                          "logo.png has no frame before or after it",
		"0.5 0.50 1.0":                           "the same frame twice",
		"x1_y1 x1_y2 x2_y1 x2_y2":                "two numbers that could each count",
		"01-02-2024 02-01-2024":                  "the day or the month",
	} {
		_, err := sortShuffled(sequencesOf(text))
		assert.ErrorContains(t, err, message, text)
	}
}

func TestTimestampsMakeOneSequence(t *testing.T) {
	layouts := []string{
		"2006-01-02_15-04-05", "20060102_150405", "20060102150405", "2006-01-02T15:04:05.000", "cam9 2006.01.02 15.04.05.000000",
		"2006_01_02_15_04_05", "02Jan2006_15-04-05", "2006-01-02 at 3.04.05 PM", "20060102-150405.000_cam0",
	}
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		step := rapid.SampledFrom([]time.Duration{time.Second, 7 * time.Second, time.Minute, time.Hour, 24 * time.Hour}).Draw(t, "step")
		before := rapid.IntRange(0, 70).Draw(t, "frames before the new year")
		var files []string
		for i := range rapid.IntRange(2, 140).Draw(t, "frames") {
			at := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i-before) * step)
			files = append(files, fmt.Sprint(at.Format(layout), ".png"))
		}
		got, err := sortShuffled([][]string{files})
		require.NoError(t, err)
		require.Equal(t, [][]string{files}, got)
	})
}

func FuzzSort(f *testing.F) {
	f.Add("t-1_cam0 t0_cam0 1.5e-3 31-01-2024_1.00pm")
	f.Fuzz(func(t *testing.T, text string) {
		files := slices.Concat(sequencesOf(strings.ReplaceAll(text, "\x00", ""))...) // No file's name holds a NUL.
		if got, err := Sort(files); err == nil {
			require.ElementsMatch(t, files, slices.Concat(got...))
		}
	})
}

func TestSecondsWithAFractionCarryIntoTheMinute(t *testing.T) {
	var files []string
	for second := range 61 {
		files = append(files, fmt.Sprintf("2025-01-01T00:%02d:%02d.000.png", second/60, second%60))
	}
	got, err := sortShuffled([][]string{files})
	require.NoError(t, err)
	require.Equal(t, [][]string{files}, got)
}
