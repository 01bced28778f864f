// Calls WEKA through its public interface, as an oracle and as a peer. benchmarks/weka.py runs it.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import weka.classifiers.AbstractClassifier;
import weka.classifiers.Classifier;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;
import weka.core.converters.ConverterUtils.DataSource;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.StringToWordVector;

public class WekaPeer {
    // A request is one line: training file, test file, filter options or "", then classifiers, split by tabs.
    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] fields = line.split("\t");
            Instances train = DataSource.read(fields[0]), test = DataSource.read(fields[1]);
            train.setClassIndex(0);
            test.setClassIndex(0);
            long started = System.nanoTime();
            if (!fields[2].isEmpty()) {
                StringToWordVector filter = new StringToWordVector();
                filter.setOptions(Utils.splitOptions(fields[2]));
                filter.setInputFormat(train);
                train = Filter.useFilter(train, filter);
                test = Filter.useFilter(test, filter);
            }
            System.out.printf("{\"seconds\": %s, \"terms\": %d}%n", (System.nanoTime() - started) / 1e9, train.numAttributes() - 1);
            for (String specification : Arrays.copyOfRange(fields, 3, fields.length)) {
                started = System.nanoTime();
                String[] options = Utils.splitOptions(specification);
                Classifier classifier = AbstractClassifier.forName(options[0], Arrays.copyOfRange(options, 1, options.length));
                classifier.buildClassifier(train);
                double[][] answers = new double[test.numInstances()][];
                int row = 0;
                for (Instance instance : test) answers[row++] = classifier.distributionForInstance(instance);
                double seconds = (System.nanoTime() - started) / 1e9;
                System.out.printf("{\"seconds\": %s, \"probabilities\": %s}%n", seconds, Arrays.deepToString(answers));
            }
        }
    }
}
