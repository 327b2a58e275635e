import type { ComponentProps } from "preact";
import { NameDialog as AnyNameDialog } from "../kit/NameDialog";
import { useNavigation } from "../shell/navigation";

/** Asks for a variant's name, and opens the variant that then has it. */
export function NameDialog(props: ComponentProps<typeof AnyNameDialog>) {
  const navigation = useNavigation();
  return <AnyNameDialog {...props} onNamed={(name) => navigation.editVariant(name)} />;
}
