using System;
using System.Globalization;
using System.IO;
using System.Text;

namespace Tickwire.Tests
{
    /// <summary>Plays the inputs that tests/bindings/README.md describes.</summary>
    internal static class Player
    {
        internal static string Play(string folder)
        {
            var trace = new StringBuilder();
            byte[] save = File.ReadAllBytes($"{folder}/expected.save");
            using (var level = Level.Load($"{folder}/level.wire", new Options { Seed = 7 }))
            {
                var simulation = Simulation.Start(level, NewHost(trace));
                foreach (string line in File.ReadAllLines($"{folder}/inputs.txt"))
                {
                    string[] words = line.Split(' ');
                    // Only the simulation holds the host and its delegates.
                    GC.Collect();
                    GC.WaitForPendingFinalizers();
                    if (words[0] == "save")
                    {
                        Program.Require(Convert.ToBase64String(simulation.Save()) == Convert.ToBase64String(save), "the save is the expected one");
                    }
                    else if (words[0] == "resume")
                    {
                        simulation.Dispose();
                        simulation = Simulation.Resume(level, NewHost(trace), save, IfChanged.Refuse, out var notes);
                        Program.Require(notes.Count == 0, "the save fits");
                    }
                    else
                    {
                        trace.Append(Act(simulation, words));
                    }
                }
                simulation.Dispose();
            }
            return trace.ToString();
        }

        private static Host NewHost(StringBuilder trace)
        {
            Host host = new Host { Tracing = true }
                .Function("divide(a: float, n: int) -> float", call => (double)call[0] / (long)call[1])
                .Function("echo(text: string) -> string", call => (string)call[0])
                .Function("knock(who: Entity)", call => call.Queue(new Fire(call[0], "Ring", 7) { By = (EntityRef)call[0] }))
                .Function("refuse()", call => Refuse());
            host.OnEvent += happened => trace.Append(FormattableString.Invariant($"{happened.Tick} {happened.Depth} {happened}\n"));
            return host;
        }

        private static void Refuse() => throw new InvalidOperationException("no luck");

        private static string Act(Simulation simulation, string[] words)
        {
            Func<int, long> whole = at => long.Parse(words[at], CultureInfo.InvariantCulture);
            Func<int, double> real = at => double.Parse(words[at], CultureInfo.InvariantCulture);
            switch (words[0])
            {
                case "tick":
                    for (long i = 0; i < whole(1); i++)
                    {
                        simulation.Tick();
                    }
                    break;
                case "move":
                    simulation.Set(simulation.Entity(words[1]), "origin", new Vec3(real(2), real(3), real(4)));
                    break;
                case "flag":
                    simulation.SetFlag(words[1], whole(2));
                    break;
                case "copy":
                    simulation.Set(simulation.Entity(words[3]), words[2], simulation.Get(simulation.Entity(words[1]), words[2]));
                    break;
                case "fire":
                    simulation.Fire(words[1], words[2], words.Length > 3 ? new Value[] { whole(3) } : Array.Empty<Value>());
                    break;
                case "perform":
                    return simulation.Perform(Simulation.World, words[1], whole(2)) ? "allowed\n" : "refused\n";
                default:
                    throw new InvalidOperationException($"unknown input {words[0]}");
            }
            return "";
        }
    }
}
