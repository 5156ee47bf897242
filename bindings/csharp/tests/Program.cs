using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Tickwire.Tests
{
    internal static class Program
    {
        private const string Source = "host fn poke()\nflag n: int = 0\noutput OnDone(n: int)\n"
            + "OnTick { n += 1; print \"n is {n}\"; emit OnDone(n); poke() }";

        internal static void Require(bool holds, string what)
        {
            if (!holds)
            {
                throw new InvalidOperationException($"not so: {what}");
            }
        }

        private static T Thrown<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T exception)
            {
                return exception;
            }
            throw new InvalidOperationException($"no {typeof(T).Name}");
        }

        private static void Main(string[] args)
        {
            Require(Player.Play(args[0]) == File.ReadAllText($"{args[0]}/expected.trace"), "the trace is the expected one");
            Errors();
            Callbacks();
            Values();
            Persistence();
            Files();
            Debugging();
            Manual.Example();
            Console.WriteLine("C# passed");
        }

        private static void Errors()
        {
            Diagnostic error = Thrown<TickwireException>(() => Level.FromText("\nentity gate: Dor { }")).Diagnostics[0];
            Require(error.IsError && error.Location.Line == 2 && error.Message.Contains("`Dor`"), "an error is located");
            var level = Level.FromText(Source);
            Require(Thrown<TickwireException>(() => Simulation.Start(level, new Host())).Status == Status.Host, "poke is missing");
            var simulation = Simulation.Start(level, new Host().Function("poke()", call => { }));
            level.Dispose();
            Require(Thrown<TickwireException>(() => simulation.Entity("nobody")).Status == Status.NotFound, "there is nobody");
            Require(Thrown<TickwireException>(() => simulation.SetFlag("n", "many")).Status == Status.Value, "n is an int");
            Thrown<InvalidCastException>(() => Console.WriteLine((bool)simulation.Flag("n")));
            simulation.Dispose();
            simulation.Dispose();
            Thrown<ObjectDisposedException>(simulation.Tick);
        }

        private static void Callbacks()
        {
            var heard = new List<string>();
            Simulation simulation = null;
            Host host = new Host { Tracing = true }.Function("poke()", call =>
            {
                GC.Collect();
                heard.Add(Thrown<TickwireException>(simulation.Dispose).Status == Status.Busy ? "busy" : "?");
                simulation.Tick();
            });
            host.OnPrint += heard.Add;
            host.OnOutput += (entity, output, args) => heard.Add(output == "OnDone" ? $"{entity} {args[0]}" : output);
            host.OnFault += fault => heard.Add($"fault at line {fault.Location.Line}");
            simulation = Simulation.Start(Level.FromText(Source), host);
            simulation.Tick();
            Require(string.Join("; ", heard) == "n is 1; world 1; busy; fault at line 4", string.Join("; ", heard));

            host.OnPrint += text => { throw new FormatException(text); };
            Require(Thrown<FormatException>(simulation.Tick).Message == "n is 2", "a listener's exception comes after the tick");
            Require(simulation.Now == 2 && heard.Count == 8, "the tick has run to its end");
        }

        private static void Values()
        {
            using (var level = Level.FromText("flag n: int = 0\nflag speed: float = 0\nflag at: vec3\nflag lit"))
            using (var simulation = Simulation.Start(level, new Host()))
            {
                long before = 0;
                for (int round = 0; round < 100; round++)
                {
                    // The first round looks the keys up.
                    before = round == 1 ? GC.GetAllocatedBytesForCurrentThread() : before;
                    simulation.SetFlag("n", round);
                    simulation.SetFlag("speed", 1.5f);
                    simulation.SetFlag("at", new Vec3(1, 2, 3));
                    simulation.SetFlag("lit", true);
                    simulation.Tick();
                    Require((int)simulation.Flag("n") == round && (float)simulation.Flag("speed") == 1.5f, "an engine's numbers fit");
                    Require(((Vec3)simulation.Flag("at")).Z == 3 && (bool)simulation.Flag("lit"), "values come back");
                }
                Require(GC.GetAllocatedBytesForCurrentThread() == before, "there is no garbage");
            }
        }

        private static void Persistence()
        {
            var options = new Options { Flags = { ["n"] = "10" }, Tickrate = 20, Limits = { ["entities"] = 5 } };
            using (Level level = Level.FromText(Source, options), edited = Level.FromText(Source.Replace("+= 1", "+= 5")))
            using (var simulation = Simulation.Start(level, new Host().Function("poke()", call => { })))
            using (Snapshot start = simulation.Snapshot())
            {
                Require(level.Tickrate == 20 && level.Warnings.Count == 0 && !simulation.IsIdle, "the options count");
                simulation.Tick();
                byte[] save = simulation.Save();
                simulation.Restore(start);
                Require((long)simulation.Flag("n") == 10, "a snapshot goes back");
                simulation.Load(save, IfChanged.Refuse);
                simulation.Reload(edited, IfChanged.Drop);
                simulation.Tick();
                Require((long)simulation.Flag("n") == 16, "the edited level goes on from the save");
            }
        }

        private static void Debugging()
        {
            string games = Environment.GetEnvironmentVariable("TICKWIRE_GAMES");
            using (var simulation = Simulation.Start(Level.FromText("flag n: int = 0"), new Host { Recording = true }))
            {
                simulation.SetFlag("n", 4711);
                Require(Encoding.UTF8.GetString(simulation.Recording()).Contains("4711"), "the write is recorded");
                simulation.Listen();
                simulation.Serve();
                Require(Directory.GetFiles(games).Length == 1 && !simulation.IsHeld, "a token is written");
                string report = Path.GetTempFileName();
                simulation.RecordTo(report);
                Require(File.ReadAllText(report).Contains("4711"), "the recording is in its file");
                simulation.StopRecording();
                File.Delete(report);
                Require(Directory.GetFiles(games).Length == 0, "the token is removed");
            }
        }

        private static void Files()
        {
            var files = new Dictionary<string, string>
            {
                ["hall.wire"] = "entity lamp_a { state Lit { } }\naction Go { leave \"yard.wire\" }",
                ["yard.wire"] = "entity well { }",
            };
            Func<string, byte[]> read = path => files.TryGetValue(path, out string text) ? Encoding.UTF8.GetBytes(text) : null;
            Require(Thrown<TickwireException>(() => Level.Load("no.wire", null, read)).Status == Status.Unreadable, "no file");
            using (var level = Level.Load("hall.wire", null, read))
            using (var simulation = Simulation.Start(level, new Host()))
            {
                Require(level.Paths.Count == 2 && level.Levels[1] == "yard", "both files are read");
                Require(simulation.State(simulation.Find("lamp_*")[0]) == "Lit", "the lamp is found");
                simulation.Leave("yard");
                Require(simulation.CurrentLevel == "yard" && simulation.Entities()[1].Label == "well", "the yard is entered");
            }
        }
    }
}
