package main
import ("testing";"os";"syscall";"fmt";"runtime/pprof")
func cpu() float64 { var r syscall.Rusage; syscall.Getrusage(0,&r); return float64(r.Utime.Nano()+r.Stime.Nano())/1e9 }
func TestZZ(t *testing.T){
 ws,err:=chooseWorkloads(os.Getenv("F"),[]string{os.Getenv("W")}); if err!=nil{t.Fatal(err)}
 for _,w:=range ws{ step,rel,err:=w.prepare(); if err!=nil{t.Fatal(err)}
 step(); f,_:=os.Create("/tmp/m/"+w.Name+".prof"); pprof.StartCPUProfile(f)
 fmt.Print(w.Name); for range 2 { a:=cpu(); if err:=step();err!=nil{t.Fatal(err)}; fmt.Printf(" %.3f",cpu()-a)}; fmt.Println(); pprof.StopCPUProfile(); rel()}
}
